"""The numbers on each view against a plain count of the log: live, and in a report."""

import re
from collections import Counter
from datetime import datetime
from random import Random

import pytest
from fastapi.testclient import TestClient

from navtropy.outputs.api.app import create_app
from tests.support.shop_log import HOUR, MINUTE, OUTSIDE, bounds, iso, ways_in, ways_on

SITE = "/api/v1/sites/shop"
PAGES = ["/", "/cart", "/checkout", "/checkout/done", "/products/red-kettle"]
WORDS = {"Entered the site": OUTSIDE, "Did not go on": OUTSIDE, "leaves the site": OUTSIDE}


def seconds(text):
    return int(datetime.fromisoformat(text).timestamp())


def counted(answer):
    return seconds(answer["start"]), seconds(answer["end"])


def random_period(shop, random):
    start = random.randrange(shop.start, shop.now - 4 * HOUR, MINUTE)
    return start, start + random.randrange(10 * MINUTE, 4 * HOUR, MINUTE)


def number(text):
    return int(text.replace(",", ""))


@pytest.fixture(params=["live", "files"])
def ask(request):
    if request.param == "live":
        client = request.getfixturevalue("served").client
    else:
        client = TestClient(create_app(request.getfixturevalue("file_run")))
    return lambda route, **query: client.get(SITE + route, params=query).raise_for_status().json()


def test_every_answer_counts_the_period_that_it_states(shop, ask):
    random = Random(2)
    for _ in range(12):
        asked, device = random_period(shop, random), random.choice([None, "iPhone"])
        families = random.random() < 0.5
        page = random.choice([*PAGES[:4], "/products/*" if families else PAGES[4]])
        chosen = {"level": "family" if families else "page"} | (
            {"segment": device} if device else {}
        )

        flow = ask("/flow", page=page, width=200, **bounds(*asked), **chosen)
        period = counted(flow)
        assert 0 <= asked[0] - period[0] < 5 * MINUTE and 0 <= period[1] - asked[1] < 5 * MINUTE
        links = shop.links(*period, device, families)
        for side, plain in (("before", ways_in), ("after", ways_on)):
            branches = {branch["page"] or OUTSIDE: branch["count"] for branch in flow[side][0]}
            assert branches == plain(links, page)
        assert flow["views"] == sum(ways_in(links, page).values())

        outage = bounds(shop.long_outage.start, shop.now - MINUTE, "before_")
        comparison = ask("/compare", **outage, **bounds(*asked, "after_"), **chosen)
        assert counted(comparison["after"]) == period
        assert comparison["after"]["clicks"] == links.total()
        for link in comparison["evidence"]:
            onward = ways_on(links, link["from"])
            assert link["count"] == onward.get(link["to"], 0)
            assert link["total"] == sum(onward.values())
        assert comparison["evidence"] or period[1] - period[0] < 30 * MINUTE

        del chosen["level"]
        ends = {"from": "/products/*", "to": "/cart"}
        points = ask("/link", **ends, **bounds(*asked), **chosen)["points"]
        assert (counted(points[0])[0], counted(points[-1])[1]) == period
        point = random.choice(points)
        onward = ways_on(shop.links(*counted(point), device, families=True), "/products/*")
        assert (point["count"], point["total"]) == (onward.get("/cart", 0), sum(onward.values()))


def test_an_hour_of_the_day_before_is_that_hour(shop, ask):
    start = (shop.now - 31 * HOUR) // HOUR * HOUR + 15 * MINUTE
    periods = bounds(start, start + HOUR, "before_") | bounds(start + HOUR, shop.now, "after_")
    assert counted(ask("/compare", **periods)["before"]) == (start, start + HOUR)


def test_a_goal_and_the_chart_in_a_period(shop, ask):
    period = random_period(shop, Random(3))
    goal = ask("/goal", page="/checkout/done", **bounds(*period))
    links = shop.links(*counted(goal))
    assert goal["sessions"] == sum(ways_on(links, OUTSIDE).values())
    start = (shop.now - 6 * HOUR) // HOUR * HOUR
    points = ask("/series", **bounds(start, start + 2 * HOUR))
    assert sum(point["clicks"] for point in points) == shop.links(start, start + 2 * HOUR).total()


def assert_paths_as_counted(tab, shop, page, start, end):
    links = shop.links(start, end)
    stated = re.search(r"([\d,]+) views? from .*?(\d\d:\d\d) to .*?(\d\d:\d\d)", tab.text("flow"))
    assert number(stated[1]) == sum(ways_in(links, page).values())
    assert stated.groups()[1:] == (iso(start)[11:16], iso(end)[11:16])
    labels = tab.page.locator(".sankey g:has(> .heading)").evaluate_all(
        """columns => columns.map(column => [...column.querySelectorAll('.figures')].map(
            label => [label.parentNode.firstChild.textContent, label.textContent]))"""
    )
    for column, plain in zip(filter(None, labels), (ways_in, ways_on), strict=True):
        expected = Counter(plain(links, page))
        shown = {WORDS.get(name, name): number(text.split("· ")[1]) for name, text in column}
        assert sum(shown.values()) == expected.total()
        assert all(expected[name] == count for name, count in shown.items() if name != "Other")


def assert_comparison_as_counted(tab, shop, before, after):
    rows = tab.rows("What was counted")
    assert [number(row[1]) for row in rows] == [shop.links(*p).total() for p in (before, after)]
    for link, *_, counts in tab.rows("What changed"):
        source, target = (WORDS.get(name.strip(), name.strip()) for name in link.split("→"))
        onward = ways_on(shop.links(*after), source)
        assert counts == f"{onward.get(target, 0):,} of {sum(onward.values()):,}"


def test_the_live_views_in_random_periods(shop, live):
    random, tab = Random(4), live()
    for page in random.sample(PAGES, 3):
        start, end = (time // 300 * 300 for time in random_period(shop, random))
        tab.open("flow", site="shop", page=page, scope="period", **bounds(start, end))
        assert_paths_as_counted(tab, shop, page, start, end)
        after = shop.long_outage.start, shop.now - random.randint(1, 60) * MINUTE
        periods = bounds(start, end, "before_") | bounds(*after, "after_")
        assert "/checkout/done" in tab.open("compare", site="shop", **periods)
        assert_comparison_as_counted(tab, shop, (start, end), after)


def test_exits_that_time_out_in_a_period_are_no_views(shop, live):
    tab, period = live(), (shop.long_outage.start - 2 * MINUTE, shop.long_outage.start + 2 * HOUR)
    text = tab.open("flow", site="shop", page="/checkout/done", scope="period", **bounds(*period))
    assert_paths_as_counted(tab, shop, "/checkout/done", *period)
    assert "Other" not in tab.page.locator(".sankey").text_content(), text


def test_a_report_holds_the_days_of_an_alert_from_weeks_before_its_end(shop, visit, report):
    tab = visit(report)
    tab.open("alerts", site="shop")
    tab.follow("text=Fewer visitors go from /cart to /checkout", "alerts")
    assert tab.page.locator(".chart .line").count() > 0
    tab.follow("text=See the paths", "flow")
    asked = dict(re.findall(r"(\w+)=([^&]*)", tab.page.url.replace("%3A", ":")))
    start, end = counted(asked)
    assert_paths_as_counted(tab, shop, "/cart", start // 300 * 300, -(-end // 300) * 300)

    tab.page.go_back()
    tab.text("alerts")
    tab.follow("text=Compare with before", "compare")
    periods = (start - HOUR, start // 300 * 300), (start, end)
    assert_comparison_as_counted(
        tab, shop, *((a // 300 * 300, -(-b // 300) * 300) for a, b in periods)
    )


def test_the_figures_of_all_time_in_a_report(shop, visit, report):
    tab, links = visit(report), shop.links(0, shop.now)
    sessions = [s for s in shop.sessions if s.site == "shop" and s.times[0] < shop.now]
    text = tab.open("overview", site="shop")
    assert f"Clicks\n{links.total():,}\nSessions\n{len(sessions):,}" in text

    tab.open("pages", site="shop")
    for page, rank, *_, departures in tab.rows("Most viewed"):
        views = sum(ways_in(links, page).values())
        assert number(departures) == views
        assert float(rank.strip("%\n")) == pytest.approx(100 * views / links.total(), abs=0.5)

    tab.open("trails", site="shop")
    openings = Counter(
        tuple(s.pages[:3]) for s in sessions if len(s.pages) > 2 and s.times[2] < shop.now
    )
    rows = tab.rows("How sessions began")
    assert [number(row[-1]) for row in rows] == [count for _, count in openings.most_common(10)]
    assert all(openings[tuple(row[0].split()[::2])] == number(row[-1]) for row in rows)


@pytest.mark.parametrize("view", ["overview", "flow", "compare"])
def test_a_period_that_is_not_kept_says_so(shop, live, view):
    period = shop.now - 900 * HOUR, shop.now - 890 * HOUR
    text = live().open(
        view, site="shop", scope="period", **bounds(*period), **bounds(*period, "after_")
    )
    assert "Not kept: these counts go back to" in text
    assert not re.search(r"\b0 views|Nobody viewed|Nothing to plot", text)


def test_an_alert_states_the_time_that_its_counts_cover(shop, live, served):
    [alert] = served.client.get("/api/v1/alerts?site=shop&active=true").json()
    link = alert["evidence"][0]
    since, until = seconds(link["since"]), seconds(link["until"])
    assert abs(since - shop.long_outage.start) < 5 * MINUTE and until > shop.now - 9 * MINUTE
    came = sum(ways_in(shop.links(since, until), "/checkout").values())
    assert link["total"] == pytest.approx(came, rel=0.02)

    tab = live()
    text = tab.open("alerts", site="shop", id=alert["id"])
    assert "So far\n3 hours" in text and "Deploy 4711" in text
    assert number(re.search(r"Visitors lost\n([\d,]+)", text)[1]) == pytest.approx(0.7 * came, 0.1)
    assert iso(since)[11:16] + " to " in tab.rows("Evidence")[0][0]
    assert (
        tab.page.locator(".chart .band").count() == tab.page.locator(".chart .marker").count() == 1
    )


def test_an_outage_that_has_ended_lasted_as_long_as_it_did(live):
    tab = live()
    tab.open("alerts", site="shop")
    text = tab.follow("text=Fewer visitors go from /cart to /checkout", "alerts")
    lasted = re.search(r"Lasted\n(\d+) minutes\nabout .*\d\d:\d\d to .*\d\d:\d\d", text)
    assert "Resolved" in text and int(lasted[1]) == pytest.approx(19, abs=3)


def test_a_likely_trail_is_a_percentage_and_the_note_on_typical_ones_fits_them(live, served):
    tab = live()
    assert "estimated" in tab.open("trails", site="shop", length=2, **{"from": "/cart"})
    assert tab.rows("Likeliest trails")[0][1] in ("79%", "80%", "81%")
    entropy = served.client.get(SITE).json()["entropy"]
    text = tab.open("trails", site="shop", length=3, kind="typical", **{"from": "/cart"})
    stated = float(re.search(r"for 2 steps: ([\d.]+)%", text)[1])
    assert stated == pytest.approx(100 * 2 ** (-2 * entropy), abs=0.6)


def test_the_service_and_the_files_differ_in_loss_only_by_the_stated_error(served, file_run):
    live, files = served.client.get(SITE).json()["model"], file_run.analysis("shop").model.model
    assert abs(live["log_loss"] - files.log_loss) < 6 * files.log_loss_error < 0.3
