"""Which requests are clicks, and of which page and site."""

import json
import os
import random
import string
import subprocess
import sys

import pytest
from pydantic import ValidationError

from navtropy.clicks.agents import is_bot
from navtropy.config.input import InputSettings
from tests.support.logs import AGENT, START, read, reader, request


def pages(*urls, **settings):
    return [click.page for click in read(*map(request, urls), **settings)[0]]


def event(page, **more):
    return json.dumps({"user": "u", "page": page, "ts": START, **more})


def test_tracking_parameters():
    assert set(pages(*(f"/a?fbclid={n}" for n in range(1, 1001)))) == {"/a"}


def test_pages_named_by_query():
    urls = ["/index.php?page=cart", "/index.php?x=1&page=c%61rt#top", "/index.php?subpage=a"]
    urls += ["/index.php?q=a+b&page=7", "/index.php#?page=x", "/index.php?q=ann%40example.com"]
    assert pages(*urls, query_parameters=["q", "page"]) == [
        *["/index.php?page=cart"] * 2,
        *("/index.php", "/index.php?page=7&q=a b", "/index.php", "/index.php?q={email}"),
    ]


def test_a_query_logged_apart_names_the_page_too():
    header = "#Fields: date time c-ip cs-uri-stem cs-uri-query"
    clicks, _ = read(header, "2023-11-14 10:00:00 ::1 /i.php p=cart", query_parameters=["p"])
    assert clicks[0].page == "/i.php?p=cart"


def test_absolute_targets():
    clicks, dropped = read(request("http://shop.example/a"), request("http://[oops/"))
    assert [(click.site, click.page) for click in clicks] == [("default", "/a")]
    assert dropped == {"bad_url": 1}


def test_not_views():
    log_format = (
        '$remote_addr - - [$time_local] "$request" $status $x "$y" "$z" "$http_sec_purpose"'
    )
    lines = [
        request("/a", more=' "-"'),
        request("/b", method="HEAD", more=' "-"'),
        request("/b", method="OPTIONS", more=' "-"'),
        request("/b", more=' "prefetch;prerender"'),
        request("/c", more=' "-"'),
    ]
    clicks, dropped = read(*lines, log_format=log_format)
    assert [click.page for click in clicks] == ["/a", "/c"]
    assert dropped == {"method": 2, "prefetch": 1}


def test_redirects():
    answers = [("/a", 200), ("/b", 301), ("/b/", 200), ("/c", 304), ("/d", "-")]
    clicks, dropped = read(*(request(url, status=status) for url, status in answers))
    assert ([click.page for click in clicks], dropped) == (["/a", "/b/", "/c"], {"status": 2})


def test_secrets_in_paths():
    rng = random.Random(0)
    alphabets = ["0123456789abcdef", string.ascii_letters + string.digits + "-_", "a"]
    urls = ["/reset/" + "".join(rng.choices(a, k=40)) for a in alphabets for _ in range(100)]
    urls += ["/u/ann@example.com", "/u/ann%40example.com"]
    batch = reader().read("\n".join(map(request, urls)).encode())
    assert {page for _, page in batch.page_names} == {"/reset/{token}", "/u/{email}"}


@pytest.mark.parametrize(
    ("page", "spellings"),
    [
        ("/a/b", ["//a///b", "/a/./b", "/x/../a/b", "/../a/b", "/%61/b", "/a/b;jsessionid=1F"]),
        ("/café", ["/café", "/caf%C3%A9", "/caf%c3%a9", "/cafe%CC%81", r"/caf\xc3\xa9"]),
        ("/a%2Fb", ["/a%2fb", "/a%2Fb"]),
        ("/", ["/?x", "/#x", "/.", "/a/..", "HTTPS://shop.example:443", "http://shop.example?a/b"]),
        ("/a%0A%1B", ["/a%0a%1b", r"/a\n\x1b"]),
        ("/order/{id}/{id}/", ["/order/1/2/", "/order/123456789012345678901234567890123/0/"]),
        ("/d/{uuid}", ["/d/123e4567-e89b-12d3-a456-426614174000"]),
    ],
)
def test_equivalent_spellings_are_one_page(page, spellings):
    assert pages(*spellings) == [page] * len(spellings)


@pytest.mark.parametrize(
    "page",
    [
        *("/p17", "/A", "/a/", "/@ann", "/npm/react@18.2.0", "/news/health", "/js", "/status"),
        *("/setting-up-a-standalone-apache-spark-1-5-1-cluster", "/MyAccountOrderHistory2"),
        "/wiki/List_of_HTTP_Status_Codes_In_2020",
    ],
)
def test_ordinary_pages_keep_their_names(page):
    assert pages(page) == [page]


def test_event_pages_need_not_be_paths():
    names = ["home", "17", "Order history", "/feed", "/a.pdf"]
    assert [click.page for click in read(*map(event, names))[0]] == names


def test_no_real_page_or_site_has_a_reserved_name():
    clicks, _ = read(event("(outside)", site="(other)"), event("%28other)", site=" (outside)"))
    assert [(click.site, click.page) for click in clicks] == [
        ("%28other%29", "%28outside%29"),
        ("%28outside%29", "%28other%29"),
    ]


@pytest.mark.parametrize(
    ("reason", "urls"),
    [
        (
            "asset",
            ["/a.CSS?v=1", "/robots.txt", "/f.woff2", "/_next/image?url=x", "/.well-known/x"],
        ),
        ("feed", ["/feed/", "/tag/x/feed/atom/", "/rss.xml", "/a.atom", "/?feed=rss2"]),
        ("beacon", ["/matomo.php?rec=1", "/g/collect", "/wp-admin/admin-ajax.php"]),
        ("health_check", ["/healthz", "/health", "/-/ready", "/actuator/health"]),
        ("bad_url", ["*", "a/b", "/" + "a" * 3000, "http://a:b/"]),
    ],
)
def test_what_is_not_a_page(reason, urls):
    assert read(*map(request, urls)) == ([], {reason: len(urls)})


def test_rules_ignored_paths_and_kept_paths():
    settings = {
        "rules": [{"match": r"/(en|fr)/shop/([^/]+)", "page": r"/shop/\2"}],
        "ignore_paths": ["/admin"],
        "keep_paths": [r"/feed$|.*\.pdf"],
        "placeholders": [],
    }
    urls = ["/fr/shop/hats/red", "/admin/x", "/feed", "/a.pdf", "/a.css", "/7"]
    assert pages(*urls, **settings) == ["/shop/hats", "/feed", "/a.pdf", "/7"]


def test_bots():
    bots = ["Googlebot/2.1", "curl/8.0", "Some Spider", "kube-probe/1.29", "my_bot/1", "A+(bot;+x)"]
    people = [AGENT, "-", "Mozilla/5.0 (Linux; Android 9; CUBOT P30)"]
    lines = [request(agent=agent) for agent in bots + people]
    assert read(*lines)[1] == {"bot": len(bots)}
    assert read(*lines, keep_bots=True, ignore_agents=["CUBOT"])[1] == {"bot": 1}


def test_every_example_on_the_crawler_list_is_a_bot():
    from crawleruseragents import CRAWLER_USER_AGENTS_DATA

    agents = [agent for entry in CRAWLER_USER_AGENTS_DATA for agent in entry["instances"]]
    assert len(agents) > 1000
    assert [agent for agent in agents if not is_bot(agent)] == []


def test_the_crawler_list_loads_under_an_ascii_locale():
    code = "from navtropy.clicks.agents import is_bot; assert is_bot('curl/8')"
    ascii_only = {**os.environ, "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    subprocess.run([sys.executable, "-c", code], env=ascii_only, check=True)


def test_sites():
    hosts = ["Shop.Example:443", "shop.example.", "www.shop.example", "[::1]:80", "<b>", "-"]
    lines = [f"{host} {request()}" for host in hosts]
    clicks, dropped = read(*lines, hosts={"WWW.shop.example": "shop.example"})
    assert [click.site for click in clicks] == [*["shop.example"] * 3, "[::1]", "default"]
    assert dropped == {"bad_site": 1}
    clicks, _ = read(lines[0], event("/"), event("/", site="own"), site="named")
    assert [click.site for click in clicks] == ["named", "named", "own"]


def test_a_click_far_in_the_future_is_dropped():
    assert read(event("/", ts="2099-01-01T00:00:00Z")) == ([], {"future_time": 1})


def test_identity_changes_only_with_what_names_sites_and_users():
    base = InputSettings(query_parameters=["a", "b"]).identity()
    assert InputSettings(query_parameters=["c"], ignore_paths=["/x"]).identity() == base
    assert InputSettings(query_parameters=["a", "b"], user_cookie="id").identity() != base
    assert json.loads(json.dumps(base)) == base


@pytest.mark.parametrize(
    "settings",
    [
        {"rules": [{"match": "(", "page": "/"}]},
        {"rules": [{"match": "/a", "page": r"\1"}]},
        {"trusted_proxies": ["10/8"]},
        {"timezone": "Paris"},
        {"fields": {"visitor": "x"}},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        InputSettings(**settings)


def test_e_mail_addresses_with_digits_are_masked_and_versions_are_not():
    people = ["ann@163.com", "joe@mail.o2.pl", "x@office365.com", "@alice@mastodon.social"]
    assert pages(*(f"/u/{person}" for person in people)) == ["/u/{email}"] * 4
    assert pages("/u/ann@10.1.example.com") == ["/u/{email}"]
    others = ["/@alice", "/@ann.lee", "/pkg/react@18.2.0", "/pkg/lib@1.2.beta"]
    assert pages(*others) == others
