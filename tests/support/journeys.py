"""People in a real Chromium on a real nginx, and the links that they really followed.

The site has polling, a call on every page, a frame, a service worker, prefetches, a redirect and
forms. Every person has the same address.
"""

import getpass
import random
import re
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime

from playwright.sync_api import Error, sync_playwright

from tests.support.needs import ROOT, program
from tests.support.processes import free_port, running

LINKS = {
    "/": ["/docs", "/pricing", "/blog", "/old-shop"],
    "/docs": ["/docs/install", "/docs/faq", "/", "/pricing"],
    "/docs/install": ["/docs/faq", "/pricing", "/docs"],
    "/docs/faq": ["/docs/install", "/contact", "/"],
    "/pricing": ["/signup", "/docs", "/contact"],
    "/blog": ["/blog/first", "/blog/second", "/"],
    "/blog/first": ["/blog/second", "/pricing"],
    "/blog/second": ["/blog/first", "/old-shop"],
    "/shop": ["/pricing", "/", "/signup"],
    "/signup": ["/send", "/pricing"],
    "/contact": ["/send", "/"],
    "/thanks": ["/", "/docs"],
}
LEADS_TO = {"/old-shop": "/shop", "/send": "/thanks"}
POLL_SECONDS = 5

_EXTRAS = {
    "/docs": '<link rel="prefetch" href="/docs/install">',
    "/blog": '<script type="speculationrules">{"prefetch":[{"urls":["/blog/first"]}]}</script>',
    "/pricing": '<iframe src="/calculator"></iframe>',
}
_SCRIPT = """
navigator.serviceWorker.register("/worker.js");
const poll = () => fetch("/news?at=" + Math.random());
const loaded = new Promise((done) => addEventListener("load", done));
Promise.all([fetch("/basket"), loaded]).then(() => (window.ready = true));
addEventListener("pageshow", (event) => (window.restored = event.persisted));
"""
_WORKER = """
addEventListener("install", (event) =>
  event.waitUntil(caches.open("site").then((cache) => cache.addAll(["/offline", "/contact"]))));
"""
_AGENT = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/{}.0.0.0 Safari/537.36"
_TIME = re.compile(r'(?<=\[)\d\d/\w+/[\d:]+ [+-]\d+|(?<="msec":)[\d.]+')


@contextmanager
def nginx(folder, server):
    """Yields its address. It writes combined.log, and navtropy.log in the recommended format."""
    port, kinds = free_port(), ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(f"""
        daemon off; user {getpass.getuser()}; pid nginx.pid; events {{}}
        http {{
            {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
            include {ROOT}/config/nginx/log_format.conf;
            access_log {folder}/combined.log; access_log {folder}/navtropy.log navtropy;
            server {{ listen 127.0.0.1:{port}; {server} }}
        }}
    """)
    command = [program("nginx"), "-p", folder, "-c", folder / "nginx.conf", "-e", "stderr"]
    with running(command, folder / "nginx.out", port):
        yield f"http://127.0.0.1:{port}"


def site(folder):
    """Write the site's files, and return the directives that serve them."""
    files = {
        "site.js": _SCRIPT,
        "worker.js": _WORKER,
        "site.css": "a { display: block }",
        "frame.css": "p { margin: 0 }",
        "calculator.html": '<link rel="stylesheet" href="/frame.css"><p>42',
        "offline.html": "Offline",
    }
    for page, links in LINKS.items():
        html = '<link rel="stylesheet" href="/site.css"><script src="/site.js"></script>'
        for link in links:
            form = f'<form method="post" action="{link}"><button id="{link}">Send</button></form>'
            html += form if link == "/send" else f'<a id="{link}" href="{link}">{link}</a>'
        files[f"{page[1:] or 'index'}.html"] = html + _EXTRAS.get(page, "")
    for name, text in files.items():
        (path := folder / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return f"""
        root {folder}/site; types {{ text/html html; text/css css; text/javascript js; }}
        location / {{ try_files $uri.html $uri /index.html; add_header Cache-Control no-cache; }}
        location ~ ^/site\\. {{ expires 1h; }}
        location = /favicon.ico {{ return 404; }}
        location ~ ^/(basket|news)$ {{ default_type application/json; return 200 "{{}}"; }}
        location = /old-shop {{ return 301 /shop; }}
        location = /send {{ return 303 /thanks; }}
    """


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program("chromium", "chromium-browser", "google-chrome"),
            args=["--disable-gpu", "--disable-background-networking", "--disable-component-update"],
            ignore_default_args=["--disable-back-forward-cache"],
        )
        with closing(browser):
            yield browser


class Tab:
    """Driven by the DevTools protocol, since Playwright loses a page that comes from the cache."""

    def __init__(self, page, path):
        self.page, self.history = page, [path]
        self._session = page.context.new_cdp_session(page)
        self._wait()

    def run(self, script):
        options = {"expression": script, "userGesture": True, "awaitPromise": True}
        return self._session.send("Runtime.evaluate", options)["result"].get("value")

    def go(self, script, history):
        self.history = history
        self.run(f"setTimeout(() => {script})")
        self._wait()

    def reload(self):
        """As the button does. A script's reload would send another Referer."""
        self.run("window.ready = false")
        self._session.send("Page.reload")
        self._wait()

    def _wait(self):
        def is_there():
            try:
                return self.run("window.ready && location.pathname") == self.history[-1]
            except Error:
                return False

        while not is_there():
            self.page.wait_for_timeout(10)


class Journeys:
    """Unless `waits`, no time passes between steps, and `log` puts the pauses in afterwards."""

    def __init__(self, folder, *, waits=False, seed=0):
        self.followed, self.actions = Counter(), Counter()
        self._folder, self._waits, self._random = folder, waits, random.Random(seed)
        self._pauses = []

    def make(self, people, steps):
        """Two people at a time take turns, for so many steps each."""
        with nginx(self._folder, site(self._folder)) as address, chromium() as browser:
            for first in range(0, people, 2):
                with ExitStack() as stack:
                    pair = []
                    for person in (first, first + 1):
                        context = browser.new_context(user_agent=_AGENT.format(130 + person))
                        page = stack.enter_context(closing(context)).new_page()
                        page.goto(address + (start := self._random.choice(["/", "/", "/blog"])))
                        pair.append([Tab(page, start)])
                    for step in range(2 * steps):
                        self._pause(pair)
                        self._step(pair[step % 2])

    def log(self, name):
        text, lines, start = (self._folder / name).read_text(), [], 1_770_000_000
        if self._waits:
            return text
        for number, line in enumerate(text.splitlines(keepends=True)):
            seconds = start + sum(pause for before, pause in self._pauses if before <= number)
            local = f"{datetime.fromtimestamp(seconds, UTC):%d/%b/%Y:%H:%M:%S %z}"
            lines.append(_TIME.sub(str(seconds) if line[0] == "{" else local, line, 1))
        return "".join(lines)

    def _pause(self, pair):
        for _ in range(self._random.randint(1, 5)):
            if self._waits:
                time.sleep(1)
            self._pauses.append((len((self._folder / "combined.log").read_bytes().splitlines()), 1))
            if len(self._pauses) % POLL_SECONDS == 0:
                for tabs in pair:
                    tabs[-1].run("poll()")

    def _step(self, tabs):
        tab, draw = tabs[-1], self._random.random()
        here, link = tab.history[-1], self._random.choice(LINKS[tab.history[-1]])
        there = LEADS_TO.get(link, link)
        if draw < 0.2 and len(tab.history) > 1:
            tab.go("history.back()", tab.history[:-1])
            self.actions["cached back" if tab.run("window.restored") else "back"] += 1
        elif draw < 0.26:
            tab.reload()
            self.actions["reload"] += 1
        elif draw < 0.36 and len(tabs) > 1:
            tabs.insert(0, tabs.pop())
            self.actions["other tab"] += 1
        elif draw < 0.44 and link != "/send" and len(tabs) < 3:
            with tab.page.context.expect_page() as opened:
                tab.run(f"void open('{link}', '_blank', 'noopener')")
            tabs.append(Tab(opened.value, there))
            self.followed[here, there] += 1
            self.actions["new tab"] += 1
        else:
            tab.go(f"document.getElementById('{link}').click()", [*tab.history, there])
            self.followed[here, there] += 1
            self.actions[link if link in LEADS_TO else "link"] += 1


def scores(followed, counted):
    """The share of the followed links that were counted, and that of the counted that were not."""
    return (followed & counted).total() / followed.total(), (counted - followed).total() / (
        counted.total()
    )
