"""A link's source is its Referer."""

import json
from collections import Counter

import pytest

from navtropy.clicks.batch import OUTSIDE
from tests.support.visits import HOST, PAGES, START, Counted, Log, links_along

HUB = Counter([("/", "/pricing"), ("/", "/docs"), ("/", "/signup")])


def test_a_return_by_back_is_inferred():
    log = Log()
    log.client().get("/").get("/pricing", "/").get("/docs", "/").get("/signup", "/")
    counted = log.counted()
    assert counted.followed == HUB
    assert counted.returns == Counter([("/pricing", "/"), ("/docs", "/")])
    assert counted.views["/"] == 1


def test_another_sites_front_page_is_not_ours():
    log = Log()
    log.client().walk(["/", "/pricing"], then="/site.css").get("/docs", "https://search.example/")
    assert log.counted().followed == links_along("/", "/pricing", "/docs")


def test_a_reload_follows_no_link_but_a_page_of_the_same_name_does():
    log = Log()
    log.client().walk(["/list", "/item/1"]).get("/item/1", "/list").get("/item/2", "/list")
    counted = log.counted()
    assert counted.followed == {("/list", "/item/{id}"): 2}
    assert counted.edges["/item/{id}", "/item/{id}"] == (1, 0)


def test_back_to_a_page_that_is_fetched_again_follows_no_link():
    log = Log()
    log.client().walk(["/a", "/b", "/c"]).get("/b", "/a").get("/a").get("/d", "/a")
    counted = log.counted()
    assert counted.followed == links_along("/a", "/b", "/c") + links_along("/a", "/d")
    assert counted.returns == links_along("/c", "/b", "/a")


def test_a_redirect_and_a_form_lead_from_the_page_that_had_them():
    log = Log()
    client = log.client().get("/a").get("/old", "/a", status=301).get("/new", "/a", 0)
    client.get("/send", "/new", method="POST", status=303).get("/thanks", "/new", 0)
    client.get("/search", "/thanks", method="POST").get("/found", "/search")
    assert log.counted().followed == links_along("/a", "/new", "/thanks", "/search", "/found")


def test_a_referer_that_nobody_was_seen_on_adds_no_page():
    log = Log()
    log.client().walk(["/a", "/b"]).get("/c", "/secret")
    assert log.counted().followed == links_along("/a", "/b", "/c")


@pytest.mark.parametrize("then", [None, "/site.css"])
@pytest.mark.parametrize("first", [["/"], []], ids=["from the front", "from anywhere"])
@pytest.mark.parametrize("sent", ["-", HOST + "/"], ids=["none", "origin"])
def test_without_paths_in_referers_each_click_follows_the_one_before(sent, first, then):
    log, expected = Log(), Counter()
    for person in range(40):
        pages = first + log.random.sample(PAGES[1:], 4)
        log.client(30 * person).walk(pages, log.pause, then)
        expected += links_along(OUTSIDE, *pages, OUTSIDE)
    counted = Counted(list(log.lines(lambda referrer: referrer if referrer == "-" else sent)))
    assert counted.edges == {link: (count, 0) for link, count in expected.items()}


def events(*views):
    """Each is a user, a page and a referrer."""
    lines = (
        {"user": user, "page": page, "ts": START + 9 * n} | ({"referrer": came} if came else {})
        for n, (user, page, came) in enumerate(views)
    )
    return Counted([json.dumps(line).encode() + b"\n" for line in lines])


@pytest.mark.parametrize("front", ["/", HOST + "/"])
def test_an_events_referrer_is_the_source_too(front):
    pages = "/pricing", "/docs", "/signup"
    assert events(("ann", "/", None), *(("ann", page, front) for page in pages)).followed == HUB


def test_a_single_page_app_may_repeat_its_first_referrer():
    routes = "/app", "/start", "/app/a", "/app/b"
    counted = events(*(("ann", page, "/start") for page in routes))
    assert counted.followed == links_along(*routes)

    # Here the app is opened from a page of the same session, which takes some visits to learn.
    def visit(user):
        return [(user, "/start", None), *((user, f"/app/{n}x", "/start") for n in range(4))]

    views = [view for user in range(100) for view in visit(f"u{user}")]
    assert events(*views).followed["/app/1x", "/app/2x"] > 90


@pytest.mark.parametrize("second", ["/site.css", "/pricing"])
def test_a_first_request_and_its_later_cookie_are_one_user(second):
    log = Log()
    client = log.client().get("/", cookie="-", purpose="-").get(second, "/", 5, cookie="id=ann")
    client.get("/signup", "/", cookie="id=ann")
    site = log.counted(user_cookie="id").status.totals.site("default")
    assert (site.users, site.sessions) == (1, 1)


def test_a_logged_set_cookie_names_the_user_at_once():
    log = Log()
    log.client().get("/", set_cookie="id=ann; Path=/")
    log.client().get("/pricing", "/", 30, cookie="id=ann")
    assert log.counted(user_cookie="id").followed == links_along("/", "/pricing")


def test_a_reload_after_back_is_told_by_its_header_or_by_the_pages_calls():
    log = Log()
    pages = ["/a", "/b", "/c"]
    log.client().walk(pages).get("/b", "/a", status=304, http_cache_control="max-age=0")
    log.client().walk(pages).get("/api/news", "/b").get("/b", "/a", status=304)
    assert log.counted().followed == dict.fromkeys(links_along(*pages), 2)
