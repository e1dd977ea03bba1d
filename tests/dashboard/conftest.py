import json
import threading
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from navtropy.config.settings import Settings
from navtropy.outputs.dashboard.offline import write_report
from navtropy.runtime.file_run import FileRun
from tests.support.browser import TOKEN, Tab, chromium
from tests.support.processes import wait_for
from tests.support.serving import Served
from tests.support.shop_log import Shop, iso

SETTINGS = '[alerts]\nlearn_hours = 3\n[model]\ngoals = ["/checkout/done"]\n'


# Playwright keeps an event loop running in this thread, which other modules must not inherit.
@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser):
    """Opens tabs, and fails the test if any of their consoles showed an error."""
    tabs = []

    def visit(address, *viewport, **options):
        tabs.append(Tab(browser, address, *viewport, **options))
        return tabs[-1]

    yield visit
    for tab in tabs:
        tab.page.close()
    assert [error for tab in tabs for error in tab.errors] == []


@pytest.fixture(scope="session")
def shop():
    return Shop(int(time.time()) // 60 * 60)


@pytest.fixture(scope="session")
def served(shop, tmp_path_factory):
    """The shop, whose log goes on growing. Requests need the token."""
    folder, events = tmp_path_factory.mktemp("shop"), shop.events()
    log, stop = folder / "events.jsonl", threading.Event()
    past = sum(at <= time.time() for at, _ in events)
    log.write_text("".join(line for _, line in events[:past]))

    def keep_writing():
        with log.open("a", buffering=1) as file:
            for at, line in events[past:]:
                if stop.wait(max(at - time.time(), 0)):
                    return
                file.write(line)

    threading.Thread(target=keep_writing, daemon=True).start()
    config = f'{SETTINGS}[server]\nhold_seconds = 0\ntoken = "{TOKEN}"\n'
    with Served(folder, log, config=config) as served:
        served.client.headers["Authorization"] = f"Bearer {TOKEN}"
        served.wait_until_ready()
        wait_for(lambda: json.loads(served.get("/api/v1/input"))["clicks"] >= past)
        wait_for(lambda: json.loads(served.get("/api/v1/alerts?active=true")))
        marker = {"text": "Deploy 4711", "time": iso(shop.long_outage.start - 120)}
        served.client.post("/api/v1/markers", json=marker).raise_for_status()
        wait_for(lambda: "/products/*" in served.get("/api/v1/sites/shop/families"))
        yield served
    stop.set()


@pytest.fixture
def live(visit, served):
    """Opens tabs on the served shop."""
    credentials = {"username": "anyone", "password": TOKEN}
    return partial(visit, f"{served.client.base_url}/", http_credentials=credentials)


@pytest.fixture(scope="session")
def file_run(shop, tmp_path_factory):
    """The shop up to now, and a few clicks on another site twenty days later."""
    log = tmp_path_factory.mktemp("shop-file") / "events.jsonl"
    later = (
        json.dumps({"ts": shop.now + 20 * 86400 + at, "site": "late", "user": at, "page": "/"})
        for at in range(500)
    )
    log.write_text("".join(line for at, line in shop.events() if at < shop.now) + "\n".join(later))
    return FileRun([log], Settings(**tomllib.loads(SETTINGS)))


@pytest.fixture(scope="session")
def report(file_run, tmp_path_factory):
    path = tmp_path_factory.mktemp("shop-report") / "report.html"
    # The browser's event loop may be running in this thread.
    with ThreadPoolExecutor() as pool:
        pool.submit(write_report, file_run, path).result()
    return path.as_uri()
