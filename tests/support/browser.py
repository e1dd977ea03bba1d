"""The dashboard in a real Chromium."""

import contextlib
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright

from tests.support.needs import program

VIEWS = ("overview", "alerts", "compare", "flow", "pages", "trails", "groups", "input")
WIDE, NARROW = {"width": 1280, "height": 860}, {"width": 320, "height": 740}
TOKEN = "sesame"

KEEP_TO_ITSELF = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]
_COME_TO_FRONT = "document.dispatchEvent(new Event('visibilitychange'))"
OVERFLOWS = """document.documentElement.scrollWidth > innerWidth
    || [...document.querySelectorAll('.card table, .sankey text')].some((part) => {
      const [inner, outer] = [part, part.closest('.card')].map((e) => e.getBoundingClientRect());
      return inner.left < outer.left || inner.right > outer.right;
    })"""


def executable():
    return program("chromium", "chromium-browser", "google-chrome")


@contextlib.contextmanager
def chromium(*, back_forward_cache=False):
    with sync_playwright() as playwright:
        left_out = ["--disable-back-forward-cache"] * back_forward_cache
        browser = playwright.chromium.launch(
            executable_path=executable(), args=KEEP_TO_ITSELF, ignore_default_args=left_out
        )
        with contextlib.closing(browser):
            yield browser


class Tab:
    """One visitor's window. `errors` gathers all that the console would show in red."""

    def __init__(self, browser, address, viewport=WIDE, **options):
        self.address, self.errors = address, []
        self.page = browser.new_page(viewport=viewport, **{"timezone_id": "UTC"} | options)
        self.page.set_default_timeout(120_000)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", lambda m: m.type == "error" and self.errors.append(m.text))

    def open(self, view, **params):
        """Load a view afresh, as a shared link does, and give its text."""
        self.page.goto("about:blank")
        self.page.goto(f"{self.address}#/{view}?{urlencode(params)}")
        return self.text(view)

    def tour(self, **params):
        """Each view and its text, reached by its key."""
        self.open(VIEWS[-1], **params)
        for key, view in enumerate(VIEWS, 1):
            self.page.keyboard.press(str(key))
            yield view, self.text(view)

    def text(self, view):
        self.page.wait_for_selector(f"main[data-view={view}]:not([aria-busy]), #lost:not([hidden])")
        assert self.page.is_hidden("#lost"), self.page.inner_text("#lost")
        return self.page.inner_text("main")

    def follow(self, selector, view):
        """Click what leads to another address, and give the text there."""
        self._after(lambda: self.page.locator(selector).first.click())
        return self.text(view)

    def enter(self, field, text, view):
        self.page.fill(f"[name={field}]", text)
        self._after(lambda: self.page.keyboard.press("Enter"))
        return self.text(view)

    def refresh(self):
        """As when the tab comes to the front."""
        self._after(lambda: self.page.evaluate(_COME_TO_FRONT))

    def rows(self, card):
        """The cells of the table in the card with this title."""
        rows = self.page.locator(f'.card:has(h2:has-text("{card}")) tbody tr')
        return rows.evaluate_all("rows => rows.map(row => [...row.cells].map(c => c.innerText))")

    def overflows(self):
        return self.page.evaluate(OVERFLOWS)

    def _after(self, action):
        self.page.evaluate("delete document.querySelector('main').dataset.view")
        action()
        self.page.wait_for_selector("main[data-view], #lost:not([hidden])")
