"""`analyze --html`, on the demo's story played to its end and on real traffic."""

import json
import re
import subprocess
from dataclasses import replace
from datetime import datetime

import pytest

from navtropy.simulation import story
from navtropy.simulation.render import Renderer
from navtropy.simulation.scenario import MONDAY
from navtropy.simulation.traffic import traffic
from navtropy.times import HOUR, MINUTE, from_datetime
from tests.support.browser import NARROW, VIEWS
from tests.support.needs import public_data
from tests.support.serving import NAVTROPY

NOW = MONDAY + 3 * HOUR + 7 * MINUTE


def analyze(log, report):
    return json.loads(
        subprocess.check_output([*NAVTROPY, "analyze", log, "--json", "--html", report])
    )


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder, shop = tmp_path_factory.mktemp("report"), story.scenario(NOW)
    shop = replace(shop, duration=NOW + HOUR - shop.start)
    (folder / "shop.jsonl").write_bytes(b"".join(map(Renderer(shop).json, traffic(shop))))
    return analyze(folder / "shop.jsonl", folder / "report.html"), folder / "report.html"


def test_the_demos_incident_is_open_at_its_start_and_then_resolves(demo):
    wandering, broken = demo[0]["sites"]["shop.example"]["alerts"]
    started, ended = (
        from_datetime(datetime.fromisoformat(broken[key])) for key in ("started", "ended")
    )
    assert wandering["kind"] == "entropy" and broken["evidence"][0]["from"] == "/cart"
    assert started < NOW < ended < NOW + 20 * MINUTE


def test_a_report_needs_no_network_and_every_link_in_it_leads_somewhere(visit, demo):
    tab = visit(demo[1].as_uri(), offline=True)
    assert "2 alerts would have fired" in tab.open("overview")
    seen, waiting = set(), [f"#/{view}?" for view in VIEWS]
    while waiting:
        address = waiting.pop()
        # One link of each shape stands for the rest.
        if (shape := re.sub(r"page=[^&]*", "page", address)) not in seen:
            seen.add(shape)
            tab.page.evaluate("delete document.querySelector('main').dataset.view")
            tab.page.goto(tab.address + address)
            assert "Nothing to show" not in tab.text(re.match(r"#/(\w+)", address)[1]), address
            links = tab.page.locator("main a")
            waiting += links.evaluate_all("links => links.map(a => a.getAttribute('href'))")
    assert len(seen) > len(VIEWS) + 5


def test_a_report_of_a_real_log_is_bounded(visit, tmp_path):
    report = tmp_path / "report.html"
    site = analyze(public_data("nasa-1995-08-01.log.gz"), report)["sites"]["default"]
    tab = visit(report.as_uri(), NARROW)
    for view, text in tab.tour():
        assert "Nothing to show" not in text and not tab.overflows(), view
    assert f"{site['clicks']:,}" in tab.open("overview")
    assert "only the busiest pages" in tab.open("flow", page="/mdss/rarely-seen")
    assert report.stat().st_size < 2_000_000
