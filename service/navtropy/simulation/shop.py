"""The pages of the shop: a fixed frame, and as many sections and products as are asked for."""

import itertools
import math
from functools import cached_property

import numpy as np

from navtropy.arrays import Ints

FRAME = (
    "/",
    "/search",
    "/deals",
    "/cart",
    "/checkout",
    "/checkout/payment",
    "/checkout/done",
    "/login",
    "/account",
    "/account/orders",
    "/help",
    "/help/returns",
)
MIN_PAGES = 30
MAX_PAGES = 1_000_000

# Names are made of words alone, since numbers and tokens in a path are folded into placeholders.
GOODS = {
    "garden": "planter trowel bench lantern trellis shears hose sieve cloche rake",
    "kitchen": "kettle skillet bowl whisk teapot grater ladle tray jug mortar",
    "camping": "tent flask stove hammock compass stool torch tarp mug pack",
    "office": "desk lamp chair shelf binder easel clock stand pen folio",
    "toys": "kite train puzzle robot drum boat blocks puppet top yoyo",
}
AISLES = "new sale gifts basics premium outlet compact classic eco travel family pro"
_STYLES = (
    "blue red green amber ivory slate black white coral olive plum sand "
    "small large tall round slim wide light sturdy plain retro rustic modern"
)
_MATERIALS = "oak steel copper linen bamboo clay canvas maple brass cork glass wool"
DEPARTMENTS = len(GOODS)
RELATED = 4


class Shop:
    """Pages are numbered: the frame, then sections, then products.

    Section s is in department `s % DEPARTMENTS`, and product p in section `p % sections`. Low
    numbers are the popular ones.
    """

    def __init__(self, pages: int) -> None:
        self.size = pages
        self.aisles = max(1, round(math.sqrt(pages) / 7))
        self.sections = self.aisles * DEPARTMENTS
        self.first_product = len(FRAME) + self.sections
        self.products = pages - self.first_product

    @cached_property
    def paths(self) -> list[str]:
        words = AISLES.split()
        aisles = ["", *(f"/{a}" for a in words), *(f"/{a}-{b}" for a in words for b in words)]
        sections = [f"/{name}{aisle}" for aisle in aisles[: self.aisles] for name in GOODS]
        names = [slugs(goods.split()) for goods in GOODS.values()]
        products = (
            f"{sections[p % self.sections]}/{names[p % DEPARTMENTS][p // self.sections]}"
            for p in range(self.products)
        )
        return [*FRAME, *sections, *products]

    def section_page(self, sections: Ints) -> Ints:
        return len(FRAME) + sections

    def section_of(self, pages: Ints) -> Ints:
        """The section of each section page or product page."""
        return (pages - len(FRAME)) % self.sections

    def some_section(self, departments: Ints, rng: np.random.Generator) -> Ints:
        return departments + DEPARTMENTS * _popular(np.full(len(departments), self.aisles), rng)

    def some_product(self, sections: Ints, rng: np.random.Generator) -> Ints:
        return self.first_product + sections + self.sections * _popular(self._stock(sections), rng)

    def related_product(self, pages: Ints, rng: np.random.Generator) -> Ints:
        """One of the few neighbours in its section that each product page links to."""
        places, sections = np.divmod(pages - self.first_product, self.sections)
        stock = self._stock(sections)
        places = (places + 1 + _popular(np.minimum(stock - 1, RELATED), rng)) % stock
        return np.asarray(self.first_product + sections + self.sections * places)

    def _stock(self, sections: Ints) -> Ints:
        return (self.products - sections - 1) // self.sections + 1


def _popular(choices: Ints, rng: np.random.Generator) -> Ints:
    """A number below each of `choices`, from a long-tailed distribution."""
    return (choices * rng.random(len(choices)) ** 2.5).astype(np.int64)


def slugs(goods: list[str]) -> list[str]:
    names = list(itertools.product(_STYLES.split(), _MATERIALS.split(), goods))
    # A stride that is coprime with the count gives each name once, and varies every word.
    return ["-".join(names[place * 131 % len(names)]) for place in range(len(names))]
