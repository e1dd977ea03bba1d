import io
import json
import subprocess

from fastapi.testclient import TestClient
from prometheus_client import CollectorRegistry, generate_latest
from rich.console import Console

from navtropy.analysis.groups import GroupAnalysis
from navtropy.config.groups import GroupSettings
from navtropy.config.settings import Settings
from navtropy.outputs.api.app import create_app
from navtropy.outputs.metrics.groups import families
from navtropy.outputs.report.groups import section
from navtropy.runtime.file_run import FileRun
from tests.support.needs import program
from tests.support.planted import site_of

NAMES = ["/tea", "/[bold]green", "/pots", "/iron\x1b[2J"]
TWO_KINDS = GroupAnalysis(site_of([[1, 2]] * 60 + [[3, 4]] * 30, 4, NAMES), GroupSettings())
TINY = GroupAnalysis(site_of([[1, 2]], 2), GroupSettings())


def test_metrics_give_sizes_and_entropies_and_pass_promtool():
    class Collector:
        def collect(self):
            return families({"shop": TWO_KINDS, "tiny": TINY})

    registry = CollectorRegistry()
    registry.register(Collector())
    value, second = registry.get_sample_value, {"site": "shop", "group": "2"}
    assert [value("navtropy_user_groups", {"site": site}) for site in ("shop", "tiny")] == [2, 0]
    assert value("navtropy_user_group_users", second) == 30
    assert value("navtropy_user_group_entropy", second) == 0
    assert value("navtropy_page_group_pages", second) == 2
    command = [program("promtool"), "check", "metrics"]
    subprocess.run(command, input=generate_latest(registry), check=True)


def printed(analysis):
    console = Console(file=io.StringIO(), width=120)
    console.print(section(analysis))
    return console.file.getvalue()


def test_the_report_shows_page_names_as_text():
    text = printed(TWO_KINDS)
    assert "/[bold]green (100%, 0%)" in text
    assert "\x1b" not in text


def test_the_report_says_when_there_are_no_groups():
    assert printed(TINY) == "No clear groups of users.\n"


def test_the_api_serves_the_groups_of_a_file(tmp_path):
    walks = [["/tea", "/green"]] * 60 + [["/pots", "/iron"]] * 30
    events = [
        {"user": user, "page": page, "ts": 1_800_000_000 + step}
        for user, walk in enumerate(walks)
        for step, page in enumerate(walk)
    ]
    (path := tmp_path / "events.jsonl").write_text("\n".join(map(json.dumps, events)))
    client = TestClient(create_app(FileRun([path], Settings())), "http://localhost")
    site = "/api/v1/sites/default"
    assert [group["size"] for group in client.get(site).json()["user_groups"]] == [60, 30]
    groups = client.get(f"{site}/groups?trail_length=2").json()["user_groups"]
    assert groups[1]["trails"] == [{"pages": ["/pots", "/iron"], "probability": 1}]
    related = client.get(f"{site}/related?page=/tea").json()["related"]
    assert [page["page"] for page in related] == ["/green"]
    assert client.get(f"{site}/related?page=/coffee").status_code == 404
    assert client.get(f"{site}/groups?limit=0").status_code == 422
