"""Dates, personal numbers, spellings and hash routes in the names of pages."""

import orjson
import pytest

from navtropy.clicks.reader import ClickReader
from navtropy.config.input import InputSettings


def page(url, **settings):
    line = orjson.dumps({"user": "a", "page": url, "ts": 1772445600})
    batch = ClickReader(InputSettings(**settings), b"k" * 16, name="test").read(line)
    return batch.page_names[batch.pages[0]][1]


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("/2016/05/12/a-post/", "/{date}/a-post/"),
        ("/news/2016/5/2", "/news/{date}"),
        ("/world/2016/may/12/a-story", "/world/{date}/a-story"),
        ("/reports/2016-05-12", "/reports/{date}"),
        ("/2016/05/page/2/", "/{month}/page/{id}/"),
        ("/2016/13/40", "/{id}/{id}/{id}"),
        ("/verify/+14155552671", "/verify/{number}"),
        ("/verify/%2B44%2020%207946%200958/code", "/verify/{number}/code"),
        ("/call/(415)%20555-2671", "/call/{number}"),
        ("/tel:4155552671", "/tel:{number}"),
        ("/call/555-2671", "/call/{number}"),
        ("/patient/078-05-1120", "/patient/{number}"),
        ("/cpf/123.456.789-09", "/cpf/{number}"),
        ("/card/4111-1111-1111-1111", "/card/{number}"),
        ("/invoice-4155552671.html", "/invoice-{number}.html"),
        ("/claim/QQ123456C", "/claim/{number}"),
        ("/dni/12345678Z", "/dni/{number}"),
        ("/pay/GB82WEST12345698765432", "/pay/{number}"),
        ("/whois/203.0.113.9", "/whois/{address}"),
        ("/whois/2001:db8::8a2e:370:7334/map", "/whois/{address}/map"),
        ("/device/00:1B:44:11:3A:B7", "/device/{address}"),
        ("/map/@48.85837,2.294481,17z", "/map/@{address},17z"),
        ("/deliver/221B%20Baker%20Street,%20London/slots", "/deliver/{address}/slots"),
        ("/callback&access_token=abc123&state=x", "/callback"),
        ("/callback%3Fcode=abc/def", "/callback"),
        ("/callback%23access_token%3Dabc", "/callback"),
        ("/reset/token=abc123/confirm", "/reset/token={token}/confirm"),
        ("/files;api_key=abc", "/files;api_key={token}"),
        ("https://a.example/#/cart?item=1", "/cart"),
        ("https://a.example#!/cart", "/cart"),
        ("/app/index.html?a=1#/orders/7#top", "/app/orders/{id}"),
        ("/#/", "/"),
        ("/#/id_token=abc&state=x", "/id_token={token}"),
        ("/docs#install", "/docs"),
        ("/docs#!", "/docs"),
        ("/docs#a/b", "/docs"),
    ],
)
def test_the_name_of_a_page(url, name):
    assert page(url) == name


@pytest.mark.parametrize(
    "path",
    [
        "/2016-05-12-10-things-to-do", "/links-10232013/", "/season/2019-2020", "/docs/3.12.1/",
        "/download/1.2.3.4/", "/sts-70-day-07-highlights.html", "/price/1000-2000", "/q&a",
        "/Bags/16+GB+Flash+Drive", "/homes/12-high-street", "/std::vec::Vec", "/at/10:30:15",
        "/articles/PMC1234567", "/rfc9110", "/iphone-15-pro-256gb", "/shop/colour=red",
    ],
)  # fmt: skip
def test_what_only_looks_personal_is_kept(path):
    assert page(path) == path


def test_a_number_that_names_a_page_can_be_kept():
    assert page("/story/123456789", placeholders=["number"]) == "/story/123456789"
    assert page("/s?id=123456789", query_parameters=["id"]) == "/s?id=123456789"


def test_a_routes_own_query_comes_first():
    assert page("/?tab=a#/cart?tab=b", query_parameters=["tab"]) == "/cart?tab=b"


def test_spellings_are_merged_only_on_request():
    spellings = ["/a", "/a/", "/A", "/a/index.html", "/A/Default.aspx"]
    assert [page(url) for url in spellings] == spellings
    assert {page(url, merge_spellings=True) for url in spellings} == {"/a"}
    assert page("/index.php", merge_spellings=True) == "/"
    assert page("/T/aB3dE5gH7jK9mN1pQ3sT5v/", merge_spellings=True) == "/t/{token}"
