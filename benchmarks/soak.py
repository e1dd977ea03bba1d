"""Sixty days of a shop whose users and products keep changing, while it is scraped and browsed.

A run of fewer than 200M clicks shrinks the shop and the limits alike, so that it reaches them too.
"""

import argparse
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measuring import catch_up, memory
from navtropy.config.counts import CountSettings
from navtropy.simulation.scenario import Scenario
from navtropy.simulation.traffic import traffic
from navtropy.times import DAY
from tests.support.serving import Served

FULL = 200_000_000
DAYS = 60
CLICKS_A_SESSION = 5.7
PRODUCT_DAYS, USER_DAYS = 2, 5
"""How long it takes until each product, and each user, has been replaced by a new one."""
LIMITS = (
    "max_pages", "max_links", "max_histories", "max_users", "max_open_sessions",
    "max_user_memory_mb",
)  # fmt: skip
SITE = "/api/v1/sites/shop.example"
BROWSED = (
    "/",
    "/api/v1/input",
    "/api/v1/alerts",
    SITE,
    *(f"{SITE}/{route}" for route in ("series", "pages", "trails", "clones", "groups")),
)


def events(scenario, paths, clicks):
    def generation(numbers, days):
        """Each is replaced at a moment of its own."""
        phase = numbers * 7919 % 1000 / 1000
        return ((clicks.times - scenario.start) / (days * DAY) + phase).astype(np.int64)

    edition = "/edition-" + pl.Series(generation(clicks.pages, PRODUCT_DAYS)).cast(pl.String)
    is_product = pl.Series(clicks.pages >= scenario.shop.first_product)
    paths = paths.gather(clicks.pages)
    return pl.select(
        site=pl.lit(scenario.site),
        user=pl.Series(clicks.users + generation(clicks.users, USER_DAYS) * scenario.users),
        page=pl.when(is_product).then(paths + edition).otherwise(paths),
        ts=pl.Series(clicks.times // 1000),
    )


def browse(service, done):
    """As a dashboard that is left open, and Prometheus, but more often. Returns scrape times."""
    scrapes = []
    while not done.wait(1):
        began = time.perf_counter()
        assert service.get("/metrics")
        scrapes.append(time.perf_counter() - began)
        if len(scrapes) % 5 == 0 and service.total("navtropy_clicks_total"):
            for path in BROWSED:
                service.client.get(path, timeout=600).raise_for_status()
    return scrapes


def report(service, day, clicks, cpu):
    tables = service.client.get("/api/v1/input").json()["tables"]
    saved = service.total("navtropy_checkpoint_size_bytes") / 2**20
    print(
        f"{day:3}{clicks / cpu / 1e6:9.2f}{memory(service, 'VmRSS'):7.0f}{saved:10.0f}",
        *(f"{tables[name]:10,}" for name in ("users", "pages", "links", "histories")),
        flush=True,
    )


def feed(service, scenario):
    """Returns the pages that were first viewed on the last day, with their views."""
    sent, before, spent, day = 0, 0, service.cpu_seconds(), 0
    paths, views = pl.Series(scenario.shop.paths), []
    for clicks in traffic(scenario):
        table = events(scenario, paths, clicks)
        table.write_ndjson(service.process.stdin)
        service.process.stdin.flush()
        sent += len(clicks)
        views.append(table.group_by("page").agg(pl.len(), pl.min("ts")))
        if (clicks.times[-1] - scenario.start) / DAY > day + 4.99:
            cpu, day = catch_up(service, sent).cpu, day + 5
            report(service, day, sent - before, cpu - spent)
            before, spent = sent, cpu
            views = [pl.concat(views).group_by("page").agg(pl.sum("len"), pl.min("ts"))]
    print(f"{sent:,} clicks on {len(views[0]):,} pages")
    return views[0].filter(pl.col("ts") >= (scenario.end - DAY) // 1000)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clicks", type=int, default=FULL)
    total = parser.parse_args().clicks
    scale, defaults = min(total / FULL, 1), CountSettings()
    limits = (f"counts.{name} = {max(int(getattr(defaults, name) * scale), 1)}" for name in LIMITS)
    config = "\n".join([*limits, f"server.checkpoint_seconds = {max(30 * scale, 1)}"])
    sessions, pages = int(total / DAYS / CLICKS_A_SESSION), max(int(50_000 * scale), 50)
    scenario = Scenario(
        sessions_per_day=sessions, users=2 * sessions, pages=pages, duration=DAYS * DAY
    )
    done = threading.Event()
    with (
        tempfile.TemporaryDirectory() as name,
        Served(Path(name), "-", config=config, stdin=subprocess.PIPE) as service,
        ThreadPoolExecutor(1) as browser,
    ):
        service.wait_until_ready()
        scrapes = browser.submit(browse, service, done)
        print("day  M/CPU-s    MiB  saved MiB      users      pages      links  histories")
        try:
            newest = feed(service, scenario)
        finally:
            done.set()
        median, worst = np.percentile(scrapes.result(), [50, 100]) * 1000
        print(f"peak {memory(service):.0f} MiB; scrapes: median {median:.0f} ms, worst {worst:.0f}")
        listed = pl.read_csv(service.client.get(f"{SITE}/edges", timeout=600).content)["to"]
        admitted = newest.join(listed.to_frame("page"), "page", how="semi")
        print(
            f"of {len(newest):,} pages that were new on the last day, {len(admitted):,} got in, "
            f"with {admitted['len'].sum() / newest['len'].sum():.0%} of their views"
        )


if __name__ == "__main__":
    main()
