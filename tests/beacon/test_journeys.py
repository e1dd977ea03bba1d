"""The script in a real Chromium, through the shipped nginx file, gives the journey made."""

import contextlib
import csv
import getpass
import http.client
import io
from collections import Counter
from itertools import pairwise

import pytest

from tests.support.browser import KEEP_TO_ITSELF, chromium, executable
from tests.support.logs import AGENT
from tests.support.needs import ROOT, program
from tests.support.processes import free_port, running, wait_for
from tests.support.serving import Served

SETTINGS = """
[server]
hold_seconds = 0
analysis_seconds = 0.1
[input]
query_parameters = ["tab"]
[beacon]
origins = {}
"""
SITES = "pages", "tabs", "uncached", "ahead", "app", "hashes"
PAGE = """<!doctype html><script defer src="{}/navtropy.js" data-release="42"></script>
<script>addEventListener("pageshow", (event) => window.restored = event.persisted)</script>
<script>onload = () => document.prerendering && (localStorage[location.pathname] = 1)</script>
"""
PRERENDERING = """
<script type=speculationrules>{"prerender": [{"urls": ["/shown", "/never"]}]}</script>
<script>
  setInterval(() => localStorage.length == 2 && (localStorage.clear(), location = "/shown"), 200)
</script>"""


@pytest.fixture(scope="module")
def port():
    return free_port()


@pytest.fixture(scope="module")
def served(tmp_path_factory, port):
    """Every path of every site is one cached page. The script comes from the first site."""
    folder = tmp_path_factory.mktemp("beacon")
    origins = [f"http://{site}.localhost:{port}" for site in SITES]
    (folder / "page.html").write_text(PAGE.format(origins[0]))
    (folder / "start.html").write_text(PAGE.format(origins[0]) + PRERENDERING)
    with Served(folder, "beacon", config=SETTINGS.format(origins)) as service:
        shipped = (ROOT / "config/nginx/navtropy.conf").read_text()
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        (folder / "nginx.conf").write_text(f"""
            daemon off; user {getpass.getuser()}; pid nginx.pid; events {{}}
            http {{
                access_log off; {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
                server {{
                    listen 127.0.0.1:{port}; root {folder}; default_type text/html;
                    set_real_ip_from 127.0.0.1; real_ip_header X-Test-Client;
                    location / {{ try_files $uri.html /page.html =404; expires 1h; }}
                    location ~* \\.(css|js)$ {{ return 404; }}
                    {shipped.replace("8477", str(service.port))}
                }}
            }}
        """)
        nginx = [program("nginx"), "-p", folder, "-c", folder / "nginx.conf", "-e", "stderr"]
        with running(nginx, folder / "nginx.out", port):
            service.wait_until_ready()
            yield service


@pytest.fixture(scope="module")
def browser():
    with chromium(back_forward_cache=True) as started:
        yield started


class Visitor:
    """It speaks to each tab directly, because Playwright loses a page that the cache restores."""

    def __init__(self, browser, served, port, site):
        self._served, self._site, self.bodies = served, f"{site}.localhost", []
        self._context = browser.new_context(user_agent=AGENT)
        self._context.on("request", lambda r: r.post_data and self.bodies.append(r.post_data))
        self.origin = f"http://{self._site}:{port}"
        self._views = 0
        self.tab = self._context.new_cdp_session(self._context.new_page())

    def run(self, script, views=1):
        """Run a script as a click would, and wait for so many more views to be counted."""
        options = {"expression": script, "userGesture": True, "returnByValue": True}
        value = self.tab.send("Runtime.evaluate", options)["result"].get("value")
        self._views += views
        wait_for(self._all_are_counted, what=script)
        return value

    def _all_are_counted(self):
        self._context.cookies()  # Playwright lets a new tab go on only while it is being called.
        return self.links("followed").total() >= self._views

    def go(self, path):
        self.run(f"location.href = '{self.origin}{path}'")

    def open_tab(self, path):
        with self._context.expect_page() as opened:
            self.run(f"open('{path}', '_blank', 'noopener'), 0")
        return self._context.new_cdp_session(opened.value)

    def links(self, kind):
        text = self._served.get(f"/api/v1/sites/{self._site}/edges") or ""
        found = Counter()
        for row in csv.DictReader(io.StringIO(text)):
            inferred = int(row.get("inferred", 0))
            found[row["from"], row["to"]] = (
                inferred if kind == "inferred" else int(row["count"]) - inferred
            )
        return +found

    def close(self):
        assert not self._context.cookies()
        self._context.close()


@pytest.fixture
def visitor(browser, served, port):
    with contextlib.ExitStack() as made:
        yield lambda site: made.enter_context(
            contextlib.closing(Visitor(browser, served, port, site))
        )


def walk(*pages):
    return Counter(pairwise(pages))


def test_a_site_of_cached_pages(visitor):
    ann = visitor("pages")
    ann.go("/?token=secret&utm_source=secret#secret")
    ann.go("/pricing")
    ann.run("history.back()")
    assert ann.run("restored", views=0)
    ann.go("/docs?tab=api&q=secret")
    ann.run("location.hash = 'secret'; document.body.innerHTML = '<iframe src=/frame>'", views=0)
    ann.run("location.reload()")
    ann.go("/pricing")
    docs = "/docs?tab=api"
    assert ann.links("followed") == walk("(outside)", "/", "/pricing", "/", docs, docs, "/pricing")
    assert ann.bodies and not any("secret" in body for body in ann.bodies)
    assert not ann.links("inferred")


def test_two_tabs_opened_from_one_page(visitor):
    ann = visitor("tabs")
    ann.go("/")
    first, second = ann.open_tab("/a"), ann.open_tab("/b")
    ann.tab = first
    ann.go("/a2")
    ann.tab = second
    ann.run("history.pushState(0, '', '/b2')")
    assert ann.links("followed") == walk("(outside)", "/", "/a", "/a2") + walk("/", "/b", "/b2")
    assert ann.links("inferred") == Counter([("/a", "/"), ("/b", "/a"), ("/a2", "/b")])


def test_back_to_a_page_that_is_loaded_again(visitor):
    ann = visitor("uncached")
    ann.go("/")
    ann.go("/a")
    # The cache takes no page that another window can reach.
    ann.run("window.other = open('about:blank'), 0", views=0)
    ann.go("/b")
    ann.run("history.back()")
    assert not ann.run("restored", views=0)
    assert ann.links("followed") == walk("(outside)", "/", "/a", "/b", "/a")


def test_a_prerendered_page_counts_only_once_it_is_shown(served, port, tmp_path):
    """The page drives itself, because Chromium prerenders nothing while Playwright is attached."""
    options = "--headless", "--no-sandbox", f"--user-agent={AGENT}", f"--user-data-dir={tmp_path}"
    command = [executable(), *options, *KEEP_TO_ITSELF, f"http://ahead.localhost:{port}/start"]
    with running(command, tmp_path / "chromium.out"):
        wait_for(lambda: ("/start", "/shown") in served.edges("ahead.localhost"))
    assert served.edges("ahead.localhost") == walk("(outside)", "/start", "/shown")


def test_a_single_page_app(visitor):
    ann = visitor("app")
    ann.go("/")
    ann.run("for (const path of ['/a', '/b', '/c']) history.pushState(0, '', path)", views=3)
    ann.run("history.replaceState(0, '', '/c?sort=up'); history.pushState(0, '', '#top')", views=0)
    ann.run("history.go(-2)")
    ann.run("history.replaceState(0, '', '/login')")
    assert ann.links("followed") == walk("(outside)", "/", "/a", "/b", "/c", "/b", "/login")


def test_hash_routes(visitor):
    ann = visitor("hashes")
    ann.go("/#/")
    ann.run("location.hash = '#/cart?coupon=secret'")
    ann.run("location.hash = '#!/pay'")
    ann.run("history.back()")
    assert ann.links("followed") == walk("(outside)", "/", "/cart", "/pay", "/cart")
    assert not any("secret" in body for body in ann.bodies)


@pytest.mark.parametrize(
    ("path", "client", "status"),
    [
        ("/navtropy.js", "192.0.2.1", 200),
        ("/api/v1/sites/x%2F..%2F..%2F..%2F..%2Fnavtropy.js", "192.0.2.1", 200),
        ("/navtropy/api/v1/sites", "192.0.2.1", 403),
        ("/navtropy/metrics", "192.0.2.1", 404),
        ("/navtropy/static/main.js", "127.0.0.1", 200),
    ],
)
def test_nginx_shows_the_public_only_the_script(served, port, path, client, status):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", path, headers={"Host": "localhost", "X-Test-Client": client})
        reply = connection.getresponse()
        assert reply.status == status
        assert status != 200 or "javascript" in reply.headers["Content-Type"]


def test_the_beacon_does_not_open_the_events_route(served):
    assert served.client.post("/api/v1/events", content="{}").status_code == 404


def test_a_bots_reports_cannot_make_the_source_look_broken(served, port):
    headers = {"Origin": f"http://pages.localhost:{port}", "User-Agent": "curl/8"}
    assert served.client.post("/navtropy-beacon", json={"page": "/"}, headers=headers).is_success
    assert 'navtropy_beacon_refused_total{reason="bot"} 1' in served.get("/metrics")
    assert not served.total("navtropy_dropped_total")
