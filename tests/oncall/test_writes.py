"""Markers and mutes through the API and the commands, and who may set them."""

import json
import os
import subprocess

import pytest
from typer import Exit

from navtropy.commands.compare import compare
from navtropy.config.settings import Settings
from navtropy.runtime.file_run import FileRun
from navtropy.times import to_datetime
from tests.support.releases import NOON, write_release
from tests.support.serving import NAVTROPY, Served

CONFIG = '[server]\ntoken = "sesame"\nallowed_hosts = ["nav.example"]'


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Served(tmp_path_factory.mktemp("writes"), "http", config=CONFIG) as served:
        served.client.headers["Authorization"] = "Bearer sesame"
        served.wait_until_ready()
        yield served


def navtropy(*arguments, **variables):
    options = {"capture_output": True, "text": True, "env": os.environ | variables}
    return subprocess.run([*NAVTROPY, *map(str, arguments)], **options)


def test_markers_and_mutes_survive_a_crash_and_can_be_removed(served):
    def listed():
        return [served.client.get(f"/api/v1/{kind}").json() for kind in ("markers", "mutes")]

    body = '{"text": "deploy", "time": "2026-01-05T13:00+01:00"}'
    marker, again = (served.client.post("/api/v1/markers", content=body).json() for _ in range(2))
    asked = {"page": "/a\x1b[2J", "minutes": 5, "reason": "import"}
    mute = served.client.post("/api/v1/mutes", json=asked).json()
    assert (marker["time"], marker) == ("2026-01-05T12:00:00Z", again)
    served.kill()
    served.start()
    served.wait_until_ready()
    assert listed() == [[marker], [mute]]
    assert served.client.get("/api/v1/markers?start=2026-01-06").json() == []

    url = {"NAVTROPY_URL": str(served.client.base_url)}
    assert "set NAVTROPY_SERVER__TOKEN" in navtropy("alerts", **url).stderr
    printed = navtropy("alerts", **url, NAVTROPY_SERVER__TOKEN="sesame").stdout
    assert f"{mute['id']}  mute of /a\\x1b[2J on all sites" in printed
    assert navtropy("unmute", mute["id"], **url, NAVTROPY_SERVER__TOKEN="sesame").returncode == 0
    assert served.client.delete(f"/api/v1/markers/{marker['id']}").status_code == 204
    assert listed() == [[], []]


@pytest.mark.parametrize(
    ("route", "body", "status", "words"),
    [
        ("markers", {"text": " "}, 422, "text"),
        ("markers", {"text": "a", "when": 1}, 422, "when"),
        ("markers", {"text": "a", "time": "20260105"}, 422, "such as 2026"),
        ("markers", {"text": "a" * 70_000}, 413, "64 KiB"),
        ("mutes", {"page": "/a"}, 422, "minutes"),
        ("mutes", {"page": "/a", "minutes": 10**6}, 422, "43200"),
        ("mutes", {"page": "/a", "minutes": 1, "site": "shpo"}, 404, "this site"),
        ("alerts/a/accept", None, 404, "no alert"),
    ],
)
def test_a_bad_write_is_refused_with_the_cause(served, route, body, status, words):
    answer = served.client.post(f"/api/v1/{route}", json=body)
    assert (answer.status_code, words in answer.text) == (status, True)


@pytest.mark.parametrize("route", ["markers", "mutes", "alerts/a/accept"])
@pytest.mark.parametrize(
    ("headers", "refused"),
    [
        ({"Origin": "https://other.example"}, True),
        ({"Origin": "null"}, True),
        ({"Sec-Fetch-Site": "cross-site"}, True),
        ({"Origin": "https://nav.example:3000", "Sec-Fetch-Site": "same-site"}, True),
        ({"Origin": "http://nav.example:3000", "Host": "nav.example:8477"}, True),
        ({"Origin": "http://nav.example:8477", "Host": "nav.example:8477"}, False),
        ({"Origin": "https://nav.example", "Host": "nav.example:443"}, False),
        ({"Origin": "https://nav.example", "Sec-Fetch-Site": "same-origin"}, False),
    ],
)
def test_a_page_of_another_site_cannot_write_even_with_the_token(served, route, headers, refused):
    answer = served.client.post(f"/api/v1/{route}", content="{}", headers=headers)
    assert (answer.status_code == 403) == refused


def test_a_new_release_is_a_marker_but_the_first_is_not(tmp_path):
    write_release(log := tmp_path / "access.log", "release", hours=1, sessions_per_day=5000)
    [marker] = FileRun([log], Settings()).status().annotations.markers
    assert (marker.text, marker.site) == ("release 2.5.0", "shop.example")
    assert 0 <= (marker.time - to_datetime(NOON)).total_seconds() < 600


def test_files_are_judged_with_an_exit_status_and_their_alerts_name_markers(tmp_path):
    write_release(log := tmp_path / "access.log", "post-500", learning=4, hours=1)
    (markers := tmp_path / "deploys.txt").write_text("2026-01-05T11:58Z deploy 4f2a\n")
    report = navtropy(
        "analyze", log, "--json", "--markers", markers, NAVTROPY_ALERTS__LEARN_HOURS="3"
    )
    [site] = json.loads(report.stdout)["sites"].values()
    assert [marker["text"] for marker in site["alerts"][0]["markers"]] == ["deploy 4f2a"]

    periods = {3: ("12:00", "13:00"), 0: ("10:00", "11:50"), 4: ("10:00", "10:02")}
    for status, (at, until) in periods.items():
        with pytest.raises(Exit) as ended:
            compare([log], at=f"2026-01-05T{at}", until=f"2026-01-05T{until}")
        assert ended.value.exit_code == status
