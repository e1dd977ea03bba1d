"""Forms keep what was typed, any text finds its page, and names read properly in any script."""

import re

from playwright.sync_api import expect

from tests.support.browser import NARROW
from tests.support.shop_log import (
    ARABIC,
    FOREIGN_SITE,
    HEBREW,
    HOUR,
    JAPANESE,
    PRODUCTS,
    bounds,
    iso,
)


def test_compare_keeps_typed_times(shop, live):
    tab = live()
    tab.open("compare", site="shop")
    start, end = (iso(shop.now - hours * HOUR)[:16] for hours in (2, 1))
    tab.page.fill("[name=after_start]", start)
    tab.page.fill("[name=after_end]", end)
    tab.page.click("h1")
    tab.refresh()
    assert "/checkout/done" in tab.follow("text=With a day earlier", "compare")
    assert tab.page.input_value("[name=after_start]") == start
    assert tab.page.input_value("[name=before_start]") == iso(shop.now - 26 * HOUR)[:16]

    address = tab.page.url
    tab.page.fill("[name=after_end]", iso(shop.start)[:16])
    tab.page.click("button:text('Compare')")
    assert tab.page.url == address and tab.page.is_visible("[name=after_end]:invalid")
    text = tab.open("compare", site="shop", **bounds(shop.now, shop.start, "after_"))
    assert "must start before it ends" in text and tab.page.is_visible("[name=after_end]")


def test_paths_keep_their_period_level_and_segment_from_page_to_page(shop, live):
    tab = live()
    tab.open("flow", site="shop", page="/cart")
    tab.follow("text=A period", "flow")
    start = iso(shop.now - 5 * HOUR)[:16]
    tab.page.fill("[name=start]", start)
    tab.page.select_option("[name=segment]", "iPhone")
    tab.follow("form:has([name=start]) button", "flow")
    tab.follow(".switch >> text=Families", "flow")
    text = tab.follow(".sankey a:has-text('/products/*') >> .name", "flow")
    assert "Paths through /products/*" in text and "Only these visitors: iPhone" in text
    assert tab.page.input_value("[name=start]") == start
    assert "a family of like pages" in tab.page.inner_text("footer")


def test_other_opens(live):
    tab = live()
    tab.open("flow", site="shop", page="/")
    tab.follow(".sankey a:has(.name.other) >> .name", "flow")
    assert {row[0] for row in tab.rows("All the ways on")} >= set(PRODUCTS)


def test_trails_keep_their_first_page(live):
    tab = live()
    tab.open("trails", site="shop")
    tab.page.fill("[name=from]", "cart")
    tab.page.select_option("[name=length]", "3")
    tab.refresh()
    tab.follow("form button", "trails")
    assert tab.page.input_value("[name=from]") == "cart"
    assert tab.rows("Likeliest")[0][0].split()[::2] == ["/cart", "/checkout", "/checkout/done"]


def test_part_of_a_name_and_a_real_url_find_their_page(live):
    tab = live()
    tab.open("flow", site="shop")
    assert "Other matches" in tab.enter("page", "KETTLE", "flow")
    for url in ("https://shop.example/orders/123?utm=x#top", "shop.example/orders/5"):
        assert "Paths through /orders/{id}" in tab.enter("page", url, "flow")
    assert "{id} is any number" in tab.page.inner_text("footer")
    assert "No page matches" in tab.enter("page", "nothing like it", "flow")
    assert "Paths through /cart" in tab.enter("page", "/cart", "flow")


def test_the_chance_of_a_goal_from_any_page(live):
    tab = live()
    tab.open("pages", site="shop")
    tab.follow("text=From more pages", "pages")
    assert len(tab.rows("Reaching")) > len(PRODUCTS)
    tab.enter("from", "oak-fork", "pages")
    assert [row[0] for row in tab.rows("Reaching")] == ["/products/oak-fork"]


def test_one_visitor(shop, live):
    tab = live()
    tab.open("visitor", site="shop")
    number = next(at for at, session in enumerate(shop.sessions) if len(session.pages) == 5)
    text = tab.enter("user", f"u{number}", "visitor")
    assert "Their own entropy\n0.00 bits" in text and "Clicks\n5" in text
    assert {row[0] for row in tab.rows("Their pages")} >= set(shop.sessions[number].pages[:2])
    assert "No visitor has this id" in tab.enter("user", "a/../b", "visitor")
    tab.errors.clear()


def test_mute_unmute_and_accept(live, served):
    tab = live()
    tab.open("overview", site="shop")
    assert [row[3] for row in tab.rows("Main links") if "/checkout/done" in row[0]][:1] == [
        "Changed"
    ]
    tab.follow("text=See the alert", "alerts")
    tab.page.select_option("[name=hours]", "4")
    tab.page.click("text=Mute this page")
    expect(tab.page.locator(".verdict .state")).to_contain_text("muted until")
    [mute] = served.client.get("/api/v1/mutes").json()
    assert (mute["site"], mute["page"]) == ("shop", "/checkout")

    # The other tests need this alert to stay open. The demo's is accepted for real.
    tab.page.route("**/accept?*", lambda asked: asked.fulfill(status=409, json={"detail": "Late"}))
    tab.page.on("dialog", lambda dialog: dialog.accept())
    tab.page.click("button:text('Accept')")
    expect(tab.page.locator("output").first).to_have_text("Late.")
    tab.errors.clear()

    tab.open("overview", site="shop")
    tab.page.click("text=Unmute")
    expect(tab.page.locator(".verdict .state")).to_have_text("Critical")


def test_an_alert_fits_a_small_phone_and_speaks_plainly(live):
    tab = live(NARROW)
    tab.open("overview", site="shop")
    assert not tab.overflows()
    text = tab.follow("text=See the alert", "alerts")
    assert not tab.overflows() and not re.search(r"\(outside\)|UTC", text)


def test_japanese_names_stay_in_their_columns(live):
    tab = live()
    assert JAPANESE[-6:] in tab.open("flow", site=FOREIGN_SITE, page=HEBREW)
    boxes = [label.bounding_box() for label in tab.page.locator(".sankey .name").all()]
    for at, a in enumerate(boxes):
        for b in boxes[:at]:
            apart = a["x"] >= b["x"] + b["width"] or b["x"] >= a["x"] + a["width"]
            assert apart or abs(a["y"] - b["y"]) >= a["height"]
    assert not tab.overflows()
    phone = live(NARROW)
    for view, _ in phone.tour(site=FOREIGN_SITE):
        assert not phone.overflows(), view


def test_right_to_left_names_leave_a_sentence_in_order(live):
    tab, words = live(), [ARABIC[1:], "→", HEBREW[1:], "fell", "84%"]
    summary = f"{ARABIC} → {HEBREW} fell from 84% to 2%"

    def reworded(asked):
        asked.fulfill(json=[alert | {"summary": summary} for alert in asked.fetch().json()])

    tab.page.route("**/api/v1/alerts?*", reworded)
    tab.open("overview", site="shop")
    lefts = tab.page.locator(".lead").evaluate(
        """(lead, words) => words.map((word) => {
          const walker = document.createTreeWalker(lead, NodeFilter.SHOW_TEXT), range = new Range();
          while (!walker.nextNode().data.includes(word));
          const [node, at] = [walker.currentNode, walker.currentNode.data.indexOf(word)];
          range.setStart(node, at);
          range.setEnd(node, at + word.length);
          return range.getBoundingClientRect().left;
        })""",
        words,
    )
    assert lefts == sorted(lefts)
