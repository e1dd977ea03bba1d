"""What the public endpoint takes, and how little one client can do with it."""

import asyncio
import gzip
from collections import Counter
from ipaddress import ip_network
from types import SimpleNamespace

import httpx
import pytest
from starlette.responses import Response

from navtropy.clicks.users import user_key
from navtropy.config.beacon import BeaconSettings
from navtropy.config.settings import Settings
from navtropy.outputs.beacon import limits
from navtropy.outputs.beacon.endpoint import Beacon
from navtropy.outputs.beacon.limits import ClientLimits
from navtropy.outputs.beacon.reports import client_address, subscriber
from navtropy.times import wall_clock
from tests.support.logs import AGENT, KEY

ORIGIN = "https://shop.example"


class Endpoint:
    def __init__(self, **input_settings):
        self.clicks, self.refused, self.failure = [], Counter(), None
        settings = Settings(beacon={"origins": ["HTTPS://Shop.Example:443/"]}, input=input_settings)
        service = SimpleNamespace(key=KEY, submit_reports=self._store)
        self._make = lambda: Beacon(
            Response(status_code=418), settings, lambda: service, self.refused
        )

    def _store(self, batch):
        if self.failure:
            raise self.failure
        rows = zip(batch.times.tolist(), batch.users.tolist(), batch.pages.tolist(), strict=True)
        self.clicks += [(time, user, *batch.page_names[page]) for time, user, page in rows]

    def ask(self, *requests):
        """Each is the options of a report, or of another request. They are sent at once."""

        async def all_at_once():
            transport = httpx.ASGITransport(self._make(), client=("8.8.8.8", 1))
            headers = {"Origin": ORIGIN, "User-Agent": AGENT}
            usual = {"method": "POST", "url": "http://navtropy/navtropy-beacon"}
            async with httpx.AsyncClient(transport=transport, headers=headers) as client:
                return await asyncio.gather(*(client.request(**usual | each) for each in requests))

        return asyncio.run(all_at_once())


def test_the_server_alone_says_when_who_and_on_which_site():
    endpoint, start = Endpoint(fields={"page": "other", "user": "uid"}), wall_clock()
    forged = {"ts": 1, "timestamp": 1, "user": "ann", "site": "x", "host": "x", "url": "//x/"}
    (reply,) = endpoint.ask(
        {"json": {"page": "//x.example/a?q=1", **forged}, "headers": {"X-Forwarded-For": "1.1.1.1"}}
    )
    assert (reply.status_code, reply.headers["access-control-allow-origin"]) == (204, ORIGIN)
    (click,), user = endpoint.clicks, user_key(KEY, "shop.example", f"8.8.8.8 {AGENT}")
    assert click[1:] == (user, "shop.example", "/x.example/a")
    assert start <= click[0] <= wall_clock()


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"json": {"page": "/"}, "headers": {"Origin": "https://shop.example.org"}}, 403),
        ({"json": {"page": "/"}, "headers": {"Origin": "null"}}, 403),
        ({"json": {"page": "/" + "a" * 5000}}, 413),
        ({"json": {"page": ".evil.example/"}}, 400),
        ({"json": [{"page": "/"}]}, 400),
        ({"json": {"page": "/", "tag": 99}}, 400),
        ({"content": b'{"page": "/\xff"}'}, 400),
        ({"method": "GET"}, 405),
        ({"url": "http://navtropy/navtropy.js"}, 405),
        ({"url": "http://navtropy/navtropy-beacon/x"}, 418),
    ],
)
def test_anything_else_is_refused_or_left_to_the_guarded_routes(options, status):
    endpoint = Endpoint()
    assert (endpoint.ask(options)[0].status_code, endpoint.clicks) == (status, [])


def test_a_report_that_cannot_be_stored_is_not_acknowledged():
    endpoint = Endpoint()
    endpoint.failure = OSError()
    assert [r.status_code for r in endpoint.ask(*[{"json": {"page": "/"}}] * 2)] == [503, 503]


def test_the_script_is_small_and_keeps_nothing():
    (reply,) = Endpoint().ask({"method": "GET", "url": "http://navtropy/navtropy.js"})
    assert len(gzip.compress(reply.content)) <= 2000
    assert not any(name in reply.text for name in (".cookie", "Storage", "indexedDB"))


def test_one_client_is_a_few_visitors_and_a_few_pages(monkeypatch):
    monkeypatch.setattr("navtropy.outputs.beacon.endpoint.time", SimpleNamespace(monotonic=int))
    crowd, pages = Endpoint(), Endpoint()
    crowd.ask(*({"json": {"page": "/"}, "headers": {"User-Agent": f"A{n}"}} for n in range(50)))
    assert (len(crowd.clicks), crowd.refused) == (10, {"too_many_visitors": 40})
    pages.ask(*({"json": {"page": f"/p{n}"}} for n in range(100)))
    assert (len(pages.clicks), pages.refused) == (75, {"too_many_views": 25})


def test_limits_recover_spare_others_and_take_bounded_memory(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CLIENTS", 5)
    monkeypatch.setattr(limits, "MAX_NAMES", 5)
    clients = ClientLimits(BeaconSettings(views_per_hour=40, visitors_per_address=1))
    taken = [not clients.refusal("a", "", ["/"], second) for second in range(3600)]
    assert sum(taken) == 10 + 39 - (limits.NEW_NAME_COST - 1)
    assert not clients.refusal("b", "", ["/"], 3600)
    assert clients.refusal("b", "another browser", ["/"], 3601)
    assert not clients.refusal("b", "another browser", ["/"], 3600 + 1801)
    for number in range(50):
        clients.refusal(str(number), "", [str(number)], 9000)
    assert len(clients._clients) == len(clients._names) == 5


@pytest.mark.parametrize(
    ("peer", "forwarded", "client"),
    [
        ("127.0.0.1", "1.1.1.1, 8.8.8.8", "8.8.8.8"),
        ("::ffff:10.0.0.1", "1.1.1.1, 8.8.8.8, 9.9.9.9", "8.8.8.8"),
        ("8.8.8.8", "1.1.1.1", "8.8.8.8"),
        ("127.0.0.1", "junk", "127.0.0.1"),
        ("2606:4700:0:ff::1", "", "2606:4700::/56"),
    ],
)
def test_the_client_is_the_nearest_hop_that_is_no_proxy(peer, forwarded, client):
    assert subscriber(client_address(peer, forwarded, [ip_network("9.9.9.0/24")])) == client


@pytest.mark.parametrize(
    "origin", ["shop.example", "https://*.example", "https://a.example/b", "*"]
)
def test_an_origin_is_one_scheme_and_host(origin):
    with pytest.raises(ValueError, match="one scheme and host"):
        BeaconSettings(origins=[origin])
