"""`navtropy demo`, as a browser and a Prometheus see it."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import NARROW, WIDE
from tests.support.needs import ROOT
from tests.support.processes import wait_for
from tests.support.stack import Stack, rule_selectors

SITE = "/api/v1/sites/shop.example"
SHOWN = {
    "overview": ["equally likely links", "Top pages", "Main links"],
    "alerts": ["answers 500", "Resolved", "wander more"],
    "compare": ["What changed", "What was counted"],
    "flow": ["Entered the site", "Left the site", "Other", "by Back", "/products/*"],
    "pages": ["Reaching /orders/{id}/thanks", "Most viewed"],
    "trails": ["How sessions began", "1 in "],
    "groups": ["Group #", "Groups of pages"],
    "input": ["Drops by reason", "Convergence"],
}


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("demo")) as stack:
        stack.start_monitoring()
        stack.start_navtropy("navtropy", ["demo", "--listen", "navtropy:8477"], "8477")
        wait_for(lambda: any(alert["live"] for alert in stack.get("8477", "/api/v1/alerts") or []))
        clicks = stack.get("8477", SITE)["clicks"]

        def analysed():
            pages = stack.get("8477", f"{SITE}/pages?limit=1000")
            return sum(page["departures"] for page in pages) > 0.95 * clicks

        wait_for(analysed)
        yield stack


@pytest.fixture
def address(stack):
    return f"http://127.0.0.1:{stack.ports['8477']}/"


def test_from_the_first_screen_to_the_failing_form(visit, address):
    tab = visit(address)
    text = tab.open("overview")
    assert "POST /checkout/payment answers 500" in text
    assert "Visitors lost" in text and "Deploy payments 7.3" in text
    assert tab.page.locator(".chart .mark").count() == 2
    assert tab.page.locator(".chart .marker").count() >= 2

    tab.follow("text=See the alert", "alerts")
    assert tab.page.locator(".chart .band").count() > 0
    assert tab.rows("Failed requests")[0][:2] == ["POST /checkout/payment", "500"]
    assert "Paths through /checkout/payment" in tab.follow("text=See the paths", "flow")

    shared = visit(address)
    shared.page.goto(tab.page.url)
    assert "Paths through /checkout/payment" in shared.text("flow")
    assert shared.page.input_value("#range") == "custom"


@pytest.mark.parametrize("viewport", [WIDE, NARROW], ids=["wide", "narrow"])
def test_every_view_by_keyboard(visit, address, viewport):
    tab = visit(address, viewport)
    for view, text in tab.tour():
        assert [words for words in SHOWN[view] if words not in text] == []
        assert not re.search(r"NaN|undefined|null|\[object", text)
        assert not tab.overflows(), view


def test_the_chart_reads_out_and_zooms(visit, address):
    tab = visit(address, timezone_id="Asia/Kolkata")
    tab.open("overview")
    tab.page.press(".chart svg", "Shift+ArrowLeft")
    expect(tab.page.locator(".tip")).to_contain_text("clicks a minute")

    box = tab.page.locator(".chart").bounding_box()
    tab.page.mouse.move(box["x"] + 300, box["y"] + 100)
    tab.page.mouse.down()
    tab.page.mouse.move(box["x"] + 400, box["y"] + 100)
    tab.page.mouse.up()
    expect(tab.page.locator("#range")).to_have_value("custom")

    # The fields show local times, which must lead back to the same period.
    zoomed = tab.page.url
    tab.page.click("form button:text('Show')")
    assert tab.page.url == zoomed


def test_pages_are_found_by_name_and_any_can_be_a_goal(visit, address):
    tab = visit(address)
    tab.open("pages")
    tab.page.fill("[name=goal]", "PAYMENT")
    expect(tab.page.locator("#pages-goal option")).to_have_count(1)
    tab.page.fill("[name=goal]", tab.page.get_attribute("#pages-goal option", "value"))
    tab.page.keyboard.press("Enter")
    expect(tab.page.locator("h2").first).to_have_text("Reaching /checkout/payment")


def test_the_theme_follows_the_system_until_one_is_chosen(visit, address):
    def lightness():
        colour = tab.page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.search(r"\d+", colour)[0])

    tab = visit(address, color_scheme="dark")
    tab.open("input")
    assert lightness() < 50
    tab.page.keyboard.press("t")
    tab.open("input")
    assert lightness() > 200


def test_the_flow_adds_up(stack):
    flow = stack.get("8477", f"{SITE}/flow?page=/cart")
    for first, second in (flow["before"], flow["after"]):
        assert sum(branch["count"] for branch in first) == flow["views"] + flow["returns"]
        onward = [sum(paths) for paths in zip(*(branch["via"] for branch in second), strict=True)]
        assert onward == [0 if branch["kind"] == "outside" else branch["count"] for branch in first]


def test_every_query_in_grafana_returns_data(stack):
    dashboard = json.loads((ROOT / "config/grafana/dashboards/navtropy.json").read_text())
    targets = [target for panel in dashboard["panels"] for target in panel["targets"]]
    for target in targets + dashboard["annotations"]["list"]:
        query = target["expr"].replace("$site", "shop.example").replace("$__rate_interval", "1m")
        series = wait_for(lambda query=query: stack.query(query), what=query)
        labels = re.findall(r"{{(\w+)}}", json.dumps(target))
        assert all(one["value"][1] != "NaN" and one["metric"].keys() >= {*labels} for one in series)

    variable = dashboard["templating"]["list"][-1]["query"]
    metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", variable).groups()
    assert [series["metric"][label] for series in stack.query(metric)] == ["shop.example"]


def test_every_rule_has_data_to_judge_and_only_the_incident_fires(stack):
    wait_for(lambda: stack.query("navtropy_shift_active"))
    missing = {selector for selector in rule_selectors() if not stack.query(selector)}
    # Only workers have these, and tests/deployment checks them on one.
    assert missing == {name for name in rule_selectors() if name.startswith("navtropy_worker_")}
    firing = wait_for(lambda: stack.query('ALERTS{alertstate="firing"}'))
    assert [series["metric"]["kind"] for series in firing] == ["transition"]


def test_accepting_the_alert_ends_it(visit, address):
    """This comes last, as the tests above need the alert open."""
    tab = visit(address)
    tab.open("overview")
    tab.follow("text=See the alert", "alerts")
    tab.page.on("dialog", lambda dialog: dialog.accept())
    tab.page.click("button:text('Accept')")
    expect(tab.page.locator(".verdict .state")).to_contain_text("Accepted", timeout=60_000)
