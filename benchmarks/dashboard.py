"""How long each view takes to load in Chromium, on a 50,000-page site that is ingesting.

Each load is a new tab with an empty cache, timed by the browser from the start of navigation to
the finished view. Meanwhile the log grows by 20,000 clicks a second.
"""

import contextlib
import json
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from navtropy.simulation.render import Renderer
from navtropy.simulation.scenario import MONDAY, Episode, Scenario
from navtropy.simulation.traffic import traffic
from navtropy.times import DAY, HOUR
from tests.support.browser import VIEWS, Tab, chromium
from tests.support.processes import wait_for
from tests.support.serving import Served

SHOP = Scenario(
    pages=50_000,
    sessions_per_day=400_000,
    users=300_000,
    duration=30 * DAY,
    episodes=(Episode("broken-link", MONDAY + 38 * HOUR, 2 * HOUR),),
)
HISTORY = 5_000_000
RATE = 20_000
ROUNDS = 3
SITE = f"/api/v1/sites/{SHOP.site}"

_NOTE_WHEN_DRAWN = """
new MutationObserver(() => {
  requestAnimationFrame(() => (window.drawn ??= performance.now()));
}).observe(document, { subtree: true, attributeFilter: ["data-view"] });
"""


def pieces():
    renderer, size = Renderer(SHOP), RATE // 10
    for clicks in traffic(SHOP):
        for start in range(0, len(clicks), size):
            yield len(piece := clicks[start : start + size]), renderer.json(piece)


@contextlib.contextmanager
def growing(file, rest):
    stop = threading.Event()

    def append():
        due = time.monotonic()
        for clicks, text in rest:
            file.write(text)
            if stop.wait((due := due + clicks / RATE) - time.monotonic()):
                return

    with ThreadPoolExecutor() as pool, contextlib.ExitStack() as ending:
        ending.callback(stop.set)
        pool.submit(append)
        yield


def load(browser, address, view, params):
    tab = Tab(browser, address)
    tab.page.add_init_script(_NOTE_WHEN_DRAWN)
    text = tab.open(view, **params)
    seconds = tab.page.wait_for_function("window.drawn").json_value() / 1000
    tab.page.close()
    assert not tab.errors and "Nothing to show" not in text, (view, tab.errors)
    return seconds


def measure(served):
    cases = {view: (view, {}) for view in VIEWS} | {
        "an alert": ("alerts", {"id": json.loads(served.get("/api/v1/alerts"))[0]["id"]}),
        "overview, all": ("overview", {"range": "all"}),
        "flow, a day": ("flow", {"page": "/search", "scope": "period"}),
        "family, a day": ("flow", {"page": "/search", "scope": "period", "level": "family"}),
        "all ways on": ("flow", {"page": "/search", "other": "after"}),
        "by family": ("compare", {"level": "family"}),
        "typical trails": ("trails", {"kind": "typical"}),
        "a new goal": ("pages", {"goal": "/cart"}),
    }
    times = {name: [] for name in cases}
    with chromium() as browser:
        for _ in range(ROUNDS):
            for name, case in cases.items():
                times[name].append(load(browser, f"{served.client.base_url}/", *case))
    return times


def main():
    with tempfile.TemporaryDirectory() as folder:
        log, rest, written = Path(folder, "shop.jsonl"), pieces(), 0
        with log.open("wb", buffering=0) as file:
            while written < HISTORY:
                clicks, text = next(rest)
                written += clicks
                file.write(text)
            config = '[model]\ngoals = ["/checkout/done"]'
            with Served(Path(folder), log, config=config) as served:
                wait_for(lambda: served.total("navtropy_clicks_total") > 0.99 * HISTORY, 600)
                site = json.loads(served.get(SITE))
                # Compiling the loops behind a view is paid once for each installation.
                for path in ("/trails?typical=true", "/trails", "/groups", "/related?page=/"):
                    served.get(SITE + path)
                with growing(file, rest):
                    started, times = time.monotonic(), measure(served)
                counted = served.total("navtropy_clicks_total") - site["clicks"]
                rate = counted / (time.monotonic() - started)

    print(f"{site['pages']:,} pages, {site['clicks']:,} clicks, then {rate:,.0f} a second")
    print(f"{'view':16}{'median':>8}{'slowest':>9}")
    for name, seconds in times.items():
        print(f"{name:16}{statistics.median(seconds):7.2f}s{max(seconds):8.2f}s")


if __name__ == "__main__":
    main()
