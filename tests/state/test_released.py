"""State that a release saved opens, whole, in this one.

`released/` has a state folder for each format, from simulated traffic, with the answers that the
service gave on it. `python -m tests.state.test_released` adds that of the current format.
"""

import json
import signal
import tarfile
import tempfile
from pathlib import Path

import pytest

from navtropy.clicks.batch import OUTSIDE
from navtropy.runtime.store.format import FORMAT
from navtropy.simulation.render import Renderer
from navtropy.simulation.scenario import MONDAY, Episode, Scenario
from navtropy.simulation.traffic import traffic
from navtropy.times import HOUR, SECOND
from tests.support.processes import wait_for
from tests.support.serving import Served

RELEASED = Path(__file__).with_name("released")
SITE = "shop.example"
CONFIG = "[server]\nhold_seconds = 0.3\n"


def answers(served):
    def get(path):
        return json.loads(served.get(f"/api/v1{path}"))

    site, user = get(f"/sites/{SITE}"), get(f"/sites/{SITE}/users/ann")
    return {
        "site": [site[key] for key in ("clicks", "sessions", "users", "pages")],
        "user": [user[key] for key in ("clicks", "sessions", "session_open", "last_click")],
        "groups": [group["id"] for group in site["user_groups"]],
        "alerts": [[alert["id"], alert["started"]] for alert in site["alerts"]],
        "dropped": get("/input")["dropped"],
        # Exits go on as the clock runs.
        "links": sorted([*link, n] for link, n in served.edges(SITE).items() if link[1] != OUTSIDE),
        "series": [[at["time"], at["clicks"]] for at in get(f"/sites/{SITE}/series")[:20]],
    }


def click(served, page, seconds, key):
    event = {"site": SITE, "user": "ann", "page": page, "ts": seconds}
    return served.client.post("/api/v1/events", json=[event, 0], headers={"Idempotency-Key": key})


def test_the_current_format_has_a_sample():
    assert (RELEASED / f"format-{FORMAT}.tar.xz").exists()


@pytest.mark.parametrize("sample", sorted(RELEASED.glob("*.tar.xz")), ids=lambda path: path.name)
def test_a_released_state_opens_and_goes_on(tmp_path, sample):
    with tarfile.open(sample) as archive:
        archive.extractall(tmp_path, filter="data")
    saved = json.loads((tmp_path / "answers.json").read_text())
    with Served(tmp_path, "http", config=CONFIG) as served:
        served.wait_until_ready()
        assert answers(served) == saved["answers"]
        assert click(served, "/before", saved["end"], "before").json()["duplicate"]
        click(served, "/after", saved["end"] + 1, "after")
        wait_for(lambda: served.edges(SITE).get(("/before", "/after")) == 1)


def main():
    incident = Episode("broken-link", MONDAY + 36 * HOUR, 2 * HOUR)
    scenario = Scenario(sessions_per_day=4000, users=2000, duration=40 * HOUR, episodes=(incident,))
    end, sent = (scenario.start + scenario.duration) // SECOND, 1
    with tempfile.TemporaryDirectory() as name, Served(Path(name), "http", config=CONFIG) as served:
        served.wait_until_ready()
        for clicks in traffic(scenario):
            reply = served.client.post("/api/v1/events", content=Renderer(scenario).json(clicks))
            sent += reply.json()["clicks"]
        click(served, "/before", end, "before")
        wait_for(lambda: served.total("navtropy_clicks_total") == sent)
        Path(name, "answers.json").write_text(json.dumps({"end": end, "answers": answers(served)}))
        served.process.send_signal(signal.SIGTERM)
        served.process.wait()
        with tarfile.open(RELEASED / f"format-{FORMAT}.tar.xz", "x:xz") as archive:
            for member in ("state", "answers.json"):
                archive.add(Path(name, member), member)


if __name__ == "__main__":
    main()
