import pytest

from navtropy.clicks.renaming import Renamer
from navtropy.clicks.urls import PageRules
from navtropy.config.input import InputSettings

FIRST_RELEASE = {"placeholders": ["id", "uuid", "token", "email"]}
PRODUCTS = {"match": "/products/[^/]+", "page": "/products/{name}"}
LANGUAGE = {"match": "(?:/en|/fr)?(/.*)", "page": r"\1"}
PREFIX = {"match": "/(.*)", "page": r"/shop/\1"}


def rules(*listed):
    return {"rules": listed}


def names(url, old, new):
    """The page before, what it is renamed to, and the page of the same URL from now on."""
    path, _, query = url.partition("?")
    values = dict(pair.split("=") for pair in query.split("&") if pair)
    old, new = InputSettings(**old), InputSettings(**new)
    before, after = (
        rules.page(path.encode(), False, [values.get(p, "").encode() for p in rules.parameters])
        for rules in (PageRules(old), PageRules(new))
    )
    return before, Renamer(old.model_dump(mode="json"), new)(before), after


@pytest.mark.parametrize(
    ("url", "old", "new"),
    [
        ("/2016/05/12/hello/", FIRST_RELEASE, {}),
        ("/world/2016/may/12/hello", FIRST_RELEASE, {}),
        ("/blog/2016/05/page/2", FIRST_RELEASE, {}),
        ("/sms/+14155550132/7", FIRST_RELEASE, {}),
        ("/done&access_token=abc", {"placeholders": []}, {}),
        ("/order/17", {"placeholders": []}, {}),
        ("/About/index.html", {}, {"merge_spellings": True}),
        ("/products/red-kettle", {}, rules(PRODUCTS)),
        ("/order/17/pay", {}, rules({"match": r"/order/\d+/(\w+)", "page": r"Order: \1"})),
        ("/products/a", rules(PRODUCTS), rules(PRODUCTS | {"page": "Product"})),
        ("/en/products/a", rules(LANGUAGE), rules(PRODUCTS | {"match": ".*/products/"}, LANGUAGE)),
        ("/s?q=tent&tab=2", {"query_parameters": ["q", "tab"]}, {"query_parameters": ["tab"]}),
        ("/s?q=tent", {"query_parameters": ["q"]}, {}),
    ],
)
def test_a_page_gets_the_name_that_its_urls_now_have(url, old, new):
    before, renamed, after = names(url, old, new)
    assert before != renamed == after


@pytest.mark.parametrize(
    ("url", "old", "new"),
    [
        ("/t/a-topic/123/4", FIRST_RELEASE, {}),
        ("/cart", rules(PREFIX), rules(PREFIX) | {"merge_spellings": True}),
        ("/v", rules({"match": "/v", "page": "/v/2"}), rules({"match": "/v", "page": "/v/2"})),
        ("/u/ann@example.com/7", {}, rules(PRODUCTS)),
    ],
)
def test_a_page_that_the_change_does_not_touch_keeps_its_name(url, old, new):
    before, renamed, after = names(url, old, new)
    assert before == renamed == after


@pytest.mark.parametrize(
    ("url", "old", "new"),
    [
        ("/order/17", {}, {"placeholders": []}),
        ("/order/17", {}, rules({"match": r"/order/(\d+)", "page": r"Order \1"})),
        ("/products/a", rules(PRODUCTS), {}),
        ("/s?q=tent", {}, {"query_parameters": ["q"]}),
    ],
)
def test_a_page_that_is_split_keeps_its_name(url, old, new):
    before, renamed, after = names(url, old, new)
    assert before == renamed != after
