"""A service from its first moment: no clicks, then a few with hostile names, then gone."""

import json
import re
import subprocess
import time

from playwright.sync_api import expect

from tests.support.browser import NARROW
from tests.support.processes import wait_for
from tests.support.serving import NAVTROPY, Served

SITE = "a/b</script><img src=x onerror=alert(1)>#?&%2F"
PAGE = "/<svg/onload=alert(2)></script><!--&amp;\"'"
LONG_PAGE = "/" + "wide-" * 150
QUICK = "[server]\nhold_seconds = 0\n"


def few_clicks():
    start = time.time() - 600
    clicks = [(SITE, user, page) for user in range(10) for page in (PAGE, PAGE, LONG_PAGE)]
    return "".join(
        json.dumps({"site": site, "user": user, "page": page, "ts": start + 10 * step}) + "\n"
        for step, (site, user, page) in enumerate([*clicks, ("one-click", 1, "/")])
    )


def assert_names_stay_text(tab):
    for site in ("one-click", SITE):
        for view, text in tab.tour(site=site):
            assert not re.search("NaN|undefined|null|Nothing to show", text), view
            assert (PAGE in text) == (site == SITE) or view not in ("flow", "pages", "trails")
            assert tab.page.locator("img, [onload], [onerror]").count() == 0
            assert tab.page.input_value("#site") == site
            assert not tab.overflows(), view


def test_from_empty_to_learning_to_gone(visit, tmp_path):
    log = tmp_path / "events.jsonl"
    log.touch()
    with Served(tmp_path, log, config=QUICK) as served:
        served.wait_until_ready()
        tab = visit(f"{served.client.base_url}/", NARROW)
        assert all(text for _, text in tab.tour())
        assert "No clicks yet" in tab.open("overview")
        assert tab.page.is_visible(".chart svg")

        log.write_text(few_clicks())
        expect(tab.page.locator("h1")).to_have_text("Learning what is normal", timeout=120_000)
        wait_for(lambda: json.loads(served.get("/api/v1/input"))["clicks"] == 31)
        assert "Alerts on links begin in" in tab.open("overview")
        assert tab.page.locator(".chart .line").count() > 0
        assert_names_stay_text(tab)
        assert tab.errors == []

        assert "No page matches" in tab.open("flow", page="/absent")
        assert "no click has been counted" in tab.open("overview", site="absent")
        tab.page.click("text=Back to Overview")
        expect(tab.page.locator("h1")).to_have_text("Learning what is normal")

    tab.page.keyboard.press("2")
    expect(tab.page.locator("#lost")).to_contain_text("not answering")
    assert all("Failed to load resource" in error for error in tab.errors)
    tab.errors.clear()


def test_names_stay_text_in_a_saved_report(visit, tmp_path):
    (tmp_path / "events.jsonl").write_text(few_clicks())
    command = [*NAVTROPY, "analyze", "events.jsonl", "--html", "report.html"]
    subprocess.run(command, check=True, cwd=tmp_path, capture_output=True)
    assert_names_stay_text(visit((tmp_path / "report.html").as_uri(), NARROW))
