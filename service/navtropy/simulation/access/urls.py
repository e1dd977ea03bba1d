"""The numbering of every URL that is requested or named as a Referer."""

import itertools

import numpy as np

from navtropy.arrays import Floats, Ints
from navtropy.simulation.shop import AISLES, DEPARTMENTS, GOODS, slugs

MIN_PRODUCTS, MAX_PRODUCTS = 100, 150_000
NUMBER = "{n}"
"""Stands for a number that differs from session to session."""

_PAGES = """
    / /deals /cart /basket /checkout /checkout/payment /orders/{n}/thanks /login /account
    /account/orders /help /help/returns /help/warranty /help/contact
    """.split()  # noqa: SIM905
_NOT_PAGES = "/cart/add /cart/count /session/refresh /daels /help/contact-us".split()  # noqa: SIM905
ASSETS = ("/static/site.css", "/static/site.js", "/static/logo.svg", "/static/body.woff2")
PROBES = (
    "/wp-login.php", "/.env", "/.git/config", "/admin/", "/phpmyadmin/", "/config.php", "/backup",
    "/vendor/phpunit/eval-stdin.php", "/cgi-bin/luci", "/console", "/old/", "/shell.php",
)  # fmt: skip
SEARCH_ENGINE, SOCIAL = "https://www.google.com/", "https://www.reddit.com/"
BLOG = "https://blog.example/reviews"
NO_REFERRER = "-"
TAGS = {
    "": "",
    "newsletter": "?utm_source=newsletter&utm_medium=email&utm_campaign=spring",
    "advert": "?gclid=Cj0KCQ{n}",
}
"""Queries that a landing's URL may carry."""

STORIES_SHOWN = 4
_RELATED = 4
_VERBS = "choosing mending cleaning storing testing making gifting packing"


class UrlTable:
    """A URL's number is that of its path, plus `len(paths)` times that of its tag.

    Product p is in collection `p % len(collections)`, and low numbers are the popular ones.
    """

    def __init__(self, products: int) -> None:
        self.paths = [NO_REFERRER, SEARCH_ENGINE, SOCIAL, BLOG]
        self._add([*_PAGES, *_NOT_PAGES, *ASSETS, *PROBES])
        self._numbers = {path: number for number, path in enumerate(self.paths)}
        goods = " ".join(GOODS.values()).split()
        aisles = itertools.product(AISLES.split()[:3], GOODS)
        topics = itertools.product(goods, _VERBS.split())
        names = _product_names(products)
        self.searches = self._add([f"/search?q={good}" for good in goods])
        self.collections = self._add([f"/collections/{aisle}-{name}" for aisle, name in aisles])
        self.stories = self._add([f"/stories/{verb}-your-{good}" for good, verb in topics])
        self.products = self._add([f"/products/{name}" for name in names])
        self.images = self._add([f"/images/{name}.webp" for name in names])

    def __getitem__(self, path: str) -> int:
        return self._numbers[path]

    def tag(self, name: str) -> int:
        """What to add to a path's number."""
        return len(self.paths) * list(TAGS).index(name)

    def path_of(self, urls: Ints) -> Ints:
        return urls % len(self.paths)

    def listed_product(self, collections: Ints, draws: Floats) -> Ints:
        first, step = self.path_of(collections) - self.collections.start, len(self.collections)
        stock = (len(self.products) - first - 1) // step + 1
        return np.asarray(self.products.start + first + step * _long_tail(stock, draws))

    def related_product(self, products: Ints, draws: Floats) -> Ints:
        """One of the few that a product's page links to."""
        steps = len(self.collections) * (1 + _long_tail(_RELATED, draws))
        places = self.path_of(products) - self.products.start + steps
        return np.asarray(self.products.start + places % len(self.products))

    def _add(self, paths: list[str]) -> range:
        self.paths += paths
        return range(len(self.paths) - len(paths), len(self.paths))


def popular(urls: range, draws: Floats) -> Ints:
    return urls.start + urls.step * _long_tail(len(urls), draws)


def popular_in(departments: Ints, urls: range, draws: Floats) -> Ints:
    """Collections and products belong to the departments in turn."""
    return urls.start + departments + DEPARTMENTS * _long_tail(len(urls) // DEPARTMENTS, draws)


def _long_tail(choices: int | Ints, draws: Floats) -> Ints:
    return np.asarray(choices * draws**2.5).astype(np.int64)


def _product_names(count: int) -> list[str]:
    by_department = [slugs(goods.split()) for goods in GOODS.values()]
    plain = [name for names in zip(*by_department, strict=True) for name in names]
    prefixes = ["", *(f"{aisle}-" for aisle in AISLES.split())]
    return list(itertools.islice((prefix + name for prefix in prefixes for name in plain), count))
