"""The dashboard keeps refreshing, and says "normal" and "Live" only when they are true."""

import json
import time

import pytest
from playwright.sync_api import expect

from tests.support.browser import TOKEN
from tests.support.processes import wait_for
from tests.support.serving import Served
from tests.support.shop_log import FOREIGN_SITE, iso


def alter(tab, route, change):
    """From now on the tab gets `change(answer)` for a route of the API."""

    def answer(asked):
        asked.fulfill(json=change(asked.fetch().json()))

    tab.page.route(f"**/api/v1/{route}?*", answer)


def click_the_chart(page):
    page.click(".chart svg", position={"x": 300, "y": 100})
    return lambda: page.is_visible(".chart svg:focus")


def select_text(page):
    page.locator("h2:text('Top pages')").select_text()
    return lambda: page.evaluate("String(getSelection())").strip() == "Top pages"


def type_a_time(page):
    page.fill("[name=start]", "2020-02-02T20:20")
    return lambda: page.input_value("[name=start]:focus") == "2020-02-02T20:20"


@pytest.mark.parametrize("use", [click_the_chart, select_text, type_a_time])
def test_an_alert_shows_whatever_the_reader_is_doing_and_does_not_disturb_it(shop, live, use):
    tab, hidden = live(), [True]
    tab.page.clock.install()
    alter(tab, "alerts", lambda alerts: [] if hidden else alerts)
    text = tab.open("overview", site="shop", start=iso(shop.now - 7200), end=iso(shop.now))
    assert "Navigation is normal" in text and "Live" in tab.page.inner_text("#pulse")
    undisturbed = use(tab.page)
    hidden.clear()
    tab.page.clock.fast_forward(6000)
    expect(tab.page.locator("h1")).to_contain_text(
        "Fewer visitors go from /checkout", timeout=60_000
    )
    assert undisturbed()


def test_paths_go_on_refreshing_after_enter_in_the_search_box(live):
    tab = live()
    tab.open("flow", site="shop")
    tab.enter("page", "/cart", "flow")
    tab.page.fill("[name=page]", "half typ")
    alter(tab, "sites/-/flow", lambda flow: flow | {"views": 987_654})
    tab.refresh()
    assert "987,654 views" in tab.text("flow")
    assert tab.page.input_value("[name=page]:focus") == "half typ"


def test_a_site_with_no_clicks_is_neither_normal_nor_live(live):
    tab = live()
    assert "No clicks for 31 hours" in tab.open("overview", site="still")
    assert tab.page.inner_text("#pulse") == "Last click 31 hours ago"


def test_learning_says_how_long_it_takes(live):
    text = live().open("overview", site=FOREIGN_SITE)
    assert "Learning what is normal" in text and "Alerts on links begin in" in text


def test_a_problem_of_navtropys_comes_first_and_in_the_readers_zone(live):
    tab = live(timezone_id="Asia/Kolkata")
    problem = "The state has not been saved since 2026-03-01 10:00 UTC: the disk is full"
    alter(tab, "input", lambda answer: answer | {"problems": [problem]})
    for view in ("overview", "sites"):
        text = tab.open(view, site="shop")
        assert text.startswith("Needs attention") and "15:30: the disk is full" in text
        assert "Normal" not in text and "Live" not in tab.page.inner_text("#pulse")


def test_the_sites_in_trouble_come_first(live):
    tab = live()
    tab.page.goto(tab.address)
    assert "3 sites" in tab.text("sites")
    rows = tab.page.locator("tbody tr").all_inner_texts()
    assert [row.split("\n")[0] for row in rows] == ["shop", "still", FOREIGN_SITE]
    assert "Critical" in rows[0] and "No clicks" in rows[1] and "Learning" in rows[2]


def test_a_changed_token_and_a_wrong_one_are_named(live, served):
    tab = live()
    tab.open("input")
    refusal = served.client.get("/api/v1/input", headers={"Authorization": f"Bearer x{TOKEN}"})
    tab.page.route("**/api/**", lambda asked: asked.fulfill(status=401, body=refusal.text))
    tab.refresh()
    assert "no longer accepts your token" in tab.page.inner_text("#lost")
    assert "Live" not in tab.page.inner_text("#pulse")
    tab.errors.clear()

    page = served.client.get("/", headers={"Authorization": "Basic eDp4", "Accept": "text/html"})
    assert page.status_code == 401 and page.text.startswith(
        "navtropy refused this request: the token"
    )


def test_from_a_mistyped_path_to_a_wrong_format_to_an_old_log(visit, tmp_path):
    def shows(view, words):
        wait_for(lambda: words in tab.open(view), what=words)
        assert "Live" not in tab.page.inner_text("#pulse")
        return tab.text(view)

    log = tmp_path / "access.log"
    with Served(tmp_path, log, config="[server]\nhold_seconds = 0\n") as served:
        served.wait_until_ready()
        tab = visit(f"{served.client.base_url}/")
        assert "Up to date" not in shows("input", "Unreachable")
        shows("overview", "access.log has been unreachable")

        log.write_text("12:00:01 | ann | /cart | fine\n" * 30)
        assert "Up to date" not in shows("input", "input.log_format")

        weeks_ago = time.time() - 40 * 86400
        clicks = ({"ts": weeks_ago + at, "user": at % 7, "page": "/"} for at in range(200))
        with log.open("a") as file:
            file.writelines(json.dumps(click) + "\n" for click in clicks)
        assert "normal" not in shows("overview", "Nothing can be said about the present")


def test_first_clicks_that_are_held_are_not_called_useless(live):
    tab = live()
    alter(tab, "sites", lambda sites: [])
    alter(tab, "input", lambda answer: answer | {"lines": 90, "held": 9, "clicks": 0})
    text = tab.open("overview")
    assert "9 clicks being put in order" in text and "no page view" not in text
