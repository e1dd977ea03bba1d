"""Scripts' calls, frames and prefetches are no clicks, and pages that look like them are."""

import pytest

from tests.support.visits import PAGES, Log, links_along

VISIT = ["/", "/pricing", "/signup"]


@pytest.mark.parametrize(
    ("headers", "reason"),
    [
        ({"sec_fetch_dest": "empty", "sec_fetch_mode": "cors"}, "script_call"),
        ({"sec_fetch_dest": "empty", "sent_http_content_type": "text/html"}, "script_call"),
        ({"sec_fetch_dest": "iframe", "sec_fetch_mode": "navigate"}, "frame"),
        ({"sec_fetch_dest": "image"}, "asset"),
        ({"sec_fetch_dest": "empty", "x_sec_purpose": "prefetch"}, "prefetch"),
        ({"sent_http_content_type": "application/json; charset=utf-8"}, "script_call"),
        ({"x_requested_with": "XMLHttpRequest"}, "script_call"),
        ({"http_accept": "application/json, */*"}, "script_call"),
        ({"sec_fetch_dest": "document", "sent_http_content_type": "application/json"}, None),
        ({"sec_fetch_dest": "empty", "http_accept": "text/html, application/xhtml+xml"}, None),
        ({"sec_fetch_dest": "empty", "sec_fetch_mode": "navigate"}, None),
        ({"x_requested_with": "com.example.app"}, None),
    ],
)
def test_headers_are_believed(headers, reason):
    log = Log()
    log.client().get("/").get("/something", "/", **headers)
    assert log.counted().dropped == ({reason: 1} if reason else {})


@pytest.mark.parametrize("call", ["/api/v1/me", "/basket"])
def test_a_call_on_every_page_of_one_visit(call):
    log = Log()
    log.client().walk(VISIT, then=call)
    counted = log.counted()
    assert (counted.followed, counted.clicks) == (links_along(*VISIT), 3)
    assert counted.learned == {call: "script_call"}


def test_keep_paths_overrides_what_is_learned():
    log = Log()
    log.client().walk(VISIT, then="/basket")
    assert log.counted(keep_paths=["/basket"]).views["/basket"] == 3


def test_a_poll_is_taken_back_out_once_it_is_known():
    log = Log()
    client = log.client().walk(["/", "/inbox"])
    for _ in range(8):
        client.get(f"/unread?at={client.time}", "/inbox", 30)
    client.get("/settings", "/inbox", 7)
    counted = log.counted()
    assert (counted.followed, counted.returns) == (links_along("/", "/inbox", "/settings"), {})
    assert counted.dropped == {"script_call": 8}
    assert counted.status.taken_back > 0


def test_a_poll_that_fires_once_a_page_is_known_by_its_delay():
    log = Log()
    for person in range(20):
        client, pages = log.client(100 * person), log.random.sample(PAGES, 3)
        for before, page in zip([None, *pages], pages, strict=False):
            client.get(page, before, log.pause()).get("/news", page, 10)
    counted = log.counted()
    assert (counted.learned, counted.clicks) == ({"/news": "script_call"}, 60)


def test_a_call_on_a_click_is_known_where_every_page_loads_something():
    log = Log()
    clicks = log.people(10)
    for person in range(15):
        client = log.client(500 + 50 * person).walk(["/shop"], then="/site.css")
        client.get("/suggest", "/shop", log.pause()).get("/cart", "/shop", log.pause())
        client.get("/site.css", "/cart", 0)
    counted = log.counted()
    assert (counted.learned, counted.clicks) == ({"/suggest": "script_call"}, clicks + 30)


def test_a_frame_with_assets_of_its_own():
    log = Log()
    for person in range(6):
        client = log.client(100 * person).walk(["/", "/pricing"], then="/site.css")
        client.get("/map", "/pricing", 0).get("/map.css", "/map", 0).get("/signup", "/pricing")
    counted = log.counted()
    assert counted.learned == {"/map": "frame"}
    assert counted.followed == dict.fromkeys(links_along(*VISIT), 6)


def test_what_a_service_worker_fetches_is_no_click():
    log = Log()
    log.client().walk(["/"], then="/sw.js").get("/offline", "/sw.js", 5).get("/shop", "/sw.js", 0)
    assert log.counted().views == {"/": 1}


@pytest.mark.parametrize("url", ["{}?_rsc=1a", "/_next/data/b7{}.json", "{}/_payload.json", "{}"])
def test_a_prefetched_page_counts_once_something_names_it(url):
    log = Log()
    client = log.client().walk(["/"], then="/site.css")
    for page in ("/docs", "/pricing", "/blog"):
        client.get(url.format(page), "/", 0)
    assert log.counted().views == {"/": 1}
    client.get(url.format("/signup"), "/pricing").get("/form.css", "/signup")
    assert log.counted().followed == links_along(*VISIT)


def test_a_frameworks_request_for_one_pages_data_is_a_click():
    log = Log()
    client = log.client().get("/").get("/pricing/__data.json?x-sveltekit-invalidated=01", "/")
    client.get("/signup/__data.json", "/pricing").get("/signup/__data.json", "/signup")
    counted = log.counted()
    assert (counted.followed, counted.clicks) == (links_along(*VISIT), 3)


def test_documentation_under_api_is_pages():
    log = Log()
    for person in range(10):
        log.client(99 * person).walk(["/", "/api/intro", f"/api/last-{person}"], log.pause)
    assert log.counted().clicks == 30


@pytest.mark.parametrize("then", [None, "/site.css"])
def test_a_last_page_that_loads_nothing_is_still_one(then):
    log = Log()
    for person in range(50):
        client = log.client(40 * person).walk(["/cart", "/pay"], log.pause, then)
        client.get("/pay", "/pay", log.pause(), 303, "POST").get("/receipt", "/pay", 0)
    assert log.counted().views["/receipt"] == 50


def test_quick_clicks_in_a_log_of_pages_alone_all_count():
    log = Log()
    for person in range(50):
        log.client(40 * person).walk(VISIT, after=1)
    assert log.counted().clicks == 150


def test_a_page_that_a_release_begins_to_prefetch_keeps_its_clicks():
    log = Log()
    for person in range(10):
        log.client(40 * person).walk(["/", "/help", "/shop"], log.pause, "/site.css")
    for person in range(200):
        log.client(999 + person).walk(["/", "/shop"], log.pause, "/help")
    assert 10 <= log.counted().views["/help"] <= 11


def test_a_page_that_asks_for_itself_with_a_query_while_it_loads():
    log = Log()
    client = log.client().walk(["/", "/post"], then="/site.css").get("/post?related=1", "/post", 6)
    client.get("/post?page=2", "/post", 40)
    assert log.counted().dropped == {"asset": 2, "script_call": 1}
