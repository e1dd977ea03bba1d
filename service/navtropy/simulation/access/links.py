"""The links and forms on each kind of page, and how often visitors take them."""

from dataclasses import dataclass

import numpy as np

from navtropy.arrays import Ints

BACK, RELOAD, LEAVE = "back", "reload", "leave"
THANKS = "/orders/{n}/thanks"

# In percent; what is missing from 100 leaves the site. The same page can be two kinds, because a
# visitor's next step depends on how they came to it.
_SHARES = {
    "/": {
        "collection": 34, "search": 22, "/deals": 9, "story": 8, "/account": 4, "sign-in": 3,
        "/cart": 2, "/help": 3, RELOAD: 2,
    },
    "search": {"searched": 64, "search": 14, "collection": 5, BACK: 5},
    "/deals": {"product": 56, "collection": 10, BACK: 14, RELOAD: 2},
    "story": {"product": 22, BACK: 36, "/": 6},
    "collection": {"listed": 70, "collection": 7, "search": 4, "/": 3, BACK: 4, RELOAD: 1},
    "listed": {"related": 22, BACK: 38, "/cart": 11, "search": 5, "/": 3, RELOAD: 1},
    "related": {"related": 24, BACK: 30, "/cart": 12, "search": 5, "/": 4, RELOAD: 1},
    "product": {"related": 24, BACK: 12, "collection": 14, "/cart": 10, "search": 6, "/": 6},
    "searched": {"related": 12, BACK: 28, "/cart": 30, "search": 8, "/": 3},
    "/cart": {"/checkout": 48, BACK: 12, "collection": 10, "search": 5, "/": 4, "/help": 2},
    "/checkout": {"/checkout/payment": 52, "sign-in-to-pay": 30, BACK: 6},
    "sign-in-to-pay": {"/checkout/payment": 84, "sign-in-to-pay": 7},
    "/checkout/payment": {THANKS: 84, "/checkout/payment": 4, "/cart": 3},
    THANKS: {"/": 14, "/account/orders": 12},
    "sign-in": {"/account": 82, "sign-in": 7, "/help": 3},
    "/account": {"/account/orders": 52, "/": 22, "/cart": 6},
    "/account/orders": {"/help/returns": 14, "product": 16, "/": 12, BACK: 8},
    "/help": {"/help/returns": 36, "/help/warranty": 9, "/help/contact": 8, BACK: 18, "/": 8},
    "/help/returns": {"/account/orders": 12, BACK: 16, "/": 12},
    "/help/warranty": {"/help/contact": 35, BACK: 22},
    "/help/contact": {BACK: 14, "/": 12},
    "random": {"random": 86},
}  # fmt: skip
_PRODUCTS = ("listed", "related", "product", "searched")
_FORMS = {
    **{(product, "/cart"): "/cart/add" for product in _PRODUCTS},
    ("/checkout", "/checkout/payment"): "/checkout",
    ("/checkout", "sign-in-to-pay"): "/checkout",
    ("sign-in-to-pay", "/checkout/payment"): "/login",
    ("sign-in-to-pay", "sign-in-to-pay"): "/login",
    ("sign-in", "/account"): "/login",
    ("sign-in", "sign-in"): "/login",
    ("/checkout/payment", THANKS): "/checkout/payment",
    ("/checkout/payment", "/checkout/payment"): "/checkout/payment",
}
_NAMES = {
    **dict.fromkeys(_PRODUCTS, "/products/*"),
    "sign-in": "/login",
    "sign-in-to-pay": "/login",
    THANKS: "/orders/{id}/thanks",
}

KIND = {name: number for number, name in enumerate([*_SHARES, BACK, RELOAD, LEAVE])}


@dataclass(frozen=True)
class ShopLink:
    source: str
    target: str
    form: str | None = None
    """The path that is posted to, which redirects to the target."""


LINKS = [
    ShopLink(source, target, _FORMS.get((source, target)))
    for source, shares in _SHARES.items()
    for target in (*shares, LEAVE)
]
TARGETS = np.array([KIND[link.target] for link in LINKS])


def page_name(kind: str) -> str:
    """As `Event` has it."""
    return _NAMES.get(kind, kind)


def _choices(shares: dict[str, dict[str, int]]) -> Ints:
    """The link that is taken, by kind of page and a roll from 0 to 99."""
    numbers = {(link.source, link.target): number for number, link in enumerate(LINKS)}
    table = np.empty((len(shares), 100), np.int64)
    for source, row in shares.items():
        links = [numbers[source, target] for target in (*row, LEAVE)]
        table[KIND[source]] = np.repeat(links, [*row.values(), 100 - sum(row.values())])
    return table


CHOICES = _choices(_SHARES)
SWAPPED_CHOICES = _choices(_SHARES | {"/": _SHARES["/"] | {"search": 9, "/deals": 22}})
