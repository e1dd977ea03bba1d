"""Floods of pages and of hosts, through a real process under caps on memory and time."""

import random
import resource
from itertools import chain

import orjson
import pytest

from navtropy.clicks.batch import OTHER
from navtropy.sessions.floods import NEW_PAGES
from tests.support.feeding import feed, live_pipeline, status_of
from tests.support.oracles import START, json_lines
from tests.support.processes import wait_for
from tests.support.serving import Served

BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"


def visits(count, start=0, site="shop", pages=30):
    """Sessions of six clicks, one beginning each second."""
    rng = random.Random(start)
    clicks = [
        (start + user + 7 * step, site, f"{start}-{user}", f"/p{rng.randrange(pages)}")
        for user in range(count)
        for step in range(6)
    ]
    return sorted(clicks)


def letters(number):
    """A name that no placeholder stands in for."""
    return "/" + "-".join("abcdefghij"[int(digit)] for digit in str(number))


def test_one_client_with_600_000_urls_hardly_moves_a_site(tmp_path):
    real = visits(12_000)
    flood = [(6000 + n // 200, "shop", "flood", letters(n)) for n in range(600_000)]
    (log := tmp_path / "log").write_text(json_lines(sorted(real + flood, key=lambda c: c[0])))
    with Served(tmp_path, log, config="[server]\nhold_seconds = 0.3\n") as served:
        resource.prlimit(served.process.pid, resource.RLIMIT_DATA, (3 << 30, 3 << 30))
        wait_for(lambda: served.total("navtropy_clicks_total") == len(real) + NEW_PAGES, 90)
        site = orjson.loads(served.get("/api/v1/sites/shop"))
        dropped = orjson.loads(served.get("/api/v1/input"))["dropped"]
    expected = status_of(feed(live_pipeline(), real)).totals.site("shop")
    assert dropped == {"flood": len(flood) - NEW_PAGES}
    assert site["entropy"] == pytest.approx(expected.entropy, rel=0.02)


@pytest.mark.parametrize("size", [7, 1000, 10**6])
def test_the_same_clicks_of_a_flood_are_dropped_in_batches_of_any_size(size):
    flood = [(50 + n // 10, "shop", "flood", letters(n // 2)) for n in range(1400)]
    clicks, pipeline = sorted(visits(100) + flood, key=lambda click: click[0]), live_pipeline()
    for start in range(0, len(clicks), size):
        feed(pipeline, clicks[start : start + size])
    assert status_of(pipeline).dropped == {"flood": len(flood) - 2 * NEW_PAGES}


def test_real_pages_get_into_a_table_that_many_clients_keep_full():
    pipeline = live_pipeline(max_pages=1000)
    for minute in range(20):
        scan = [
            (60 * minute, "shop", n, letters(n)) for n in range(300 * minute, 300 * minute + 300)
        ]
        feed(pipeline, scan)
        feed(pipeline, [(60 * minute + 1, "shop", f"u{n}", f"/new{minute}") for n in range(5)])
    pages = pipeline.aggregator.link_snapshot().pages("shop")
    assert {f"/new{minute}" for minute in range(20)} <= set(pages)
    assert len(pages) <= 1002


def test_a_real_site_gets_in_after_a_scan_of_hosts_which_makes_no_series(tmp_path):
    def request(seconds, host, client, page):
        fields = {"ts": START + seconds, "host": host, "ip": client, "method": "GET", "status": 200}
        return orjson.dumps(fields | {"url": page, "user_agent": BROWSER}) + b"\n"

    scan = (request(0, f"h{n}.example", f"10.1.{n // 250}.{n % 250}", "/") for n in range(5000))
    real = visits(200, start=1)
    people = (request(at, "shop.example", f"10.2.0.{user[2:]}", page) for at, _, user, page in real)
    (log := tmp_path / "log").write_bytes(b"".join(chain(scan, people)))
    with Served(tmp_path, log, config="[server]\nhold_seconds = 0.3\n") as served:
        resource.prlimit(served.process.pid, resource.RLIMIT_DATA, (3 << 30, 3 << 30))
        wait_for(lambda: sum(served.edges("shop.example").values()) >= len(real), 90)
        metrics = served.get("/metrics")
    labelled = {
        line.split('site="')[1].split('"')[0] for line in metrics.split("\n") if 'site="' in line
    }
    assert labelled <= {"shop.example", OTHER}
    assert "shop.example" in labelled
