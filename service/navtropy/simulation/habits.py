"""What visitors do next, and how each fault changes it.

A visitor's situation is the kind of page they are on and, for some pages, how they came to it.
That is the shop's second-order memory: a product that was searched for sells better, and a login
leads back to where it was asked for.
"""

from functools import cache

import numpy as np

from navtropy.arrays import Ints
from navtropy.simulation.shop import FRAME

Habits = dict[str, dict[str, int]]

# Each row is in percent; what is missing from 100 leaves the site.
_USUAL: Habits = {
    "arrive": {"/": 50, "section": 17, "found": 13, "/search": 8, "/deals": 6, "sign-in": 6},
    "/": {"section": 40, "/search": 27, "/deals": 8, "sign-in": 7, "/cart": 3, "/help": 3},
    "/search": {"searched": 66, "/search": 14, "section": 6, "/": 3},
    "/deals": {"found": 58, "section": 12, "/": 12},
    "section": {"listed": 70, "section": 9, "/search": 5, "/": 5},
    "listed": {"related": 28, "back": 30, "/cart": 10, "/search": 6, "/": 5},
    "related": {"related": 28, "back": 26, "/cart": 12, "/search": 6, "/": 5},
    "found": {"related": 26, "back": 22, "/cart": 10, "/search": 6, "/": 8},
    "searched": {"related": 14, "back": 5, "/cart": 36, "/search": 26, "/": 3},
    "/cart": {"/checkout": 48, "section": 16, "/search": 8, "/": 6, "/help": 2},
    "/checkout": {"/checkout/payment": 50, "sign-in-to-pay": 32, "/cart": 6},
    "sign-in-to-pay": {"/checkout/payment": 84, "sign-in-to-pay": 7},
    "/checkout/payment": {"/checkout/done": 84, "/checkout/payment": 4, "/cart": 3},
    "/checkout/done": {"/": 14, "/account/orders": 12},
    "sign-in": {"/account": 82, "sign-in": 7, "/help": 3},
    "/account": {"/account/orders": 52, "/": 26, "/cart": 6},
    "/account/orders": {"/help/returns": 14, "found": 16, "/": 18},
    "/help": {"/help/returns": 42, "/": 26},
    "/help/returns": {"/account/orders": 12, "/": 22},
    "lost": {"lost": 86},
}
_USUAL["back"] = _USUAL["section"]

_FAULTS: dict[str, Habits] = {
    "broken-link": {"/cart": _USUAL["/cart"] | {"/checkout": 2, "/cart": 12, "/help": 7}},
    "swap": {"/": _USUAL["/"] | {"/search": 8, "/deals": 27}},
    "login-loop": {
        "sign-in": {"sign-in": 68, "/account": 4, "/help": 6},
        "sign-in-to-pay": {"sign-in-to-pay": 70, "/checkout/payment": 4},
    },
}
FAULTS = tuple(_FAULTS)

SITUATIONS = {name: number for number, name in enumerate([*_USUAL, "gone"])}


def _frame_page(situation: str) -> int:
    path = "/login" if situation.startswith("sign-in") else situation
    return FRAME.index(path) if path in FRAME else -1


FRAME_PAGE = np.array([_frame_page(situation) for situation in SITUATIONS])
"""The page of each situation, where it is always the same one."""


@cache
def outcomes(fault: str | None = None) -> Ints:
    """The next situation, by situation and a roll from 0 to 99."""
    habits = _USUAL | _FAULTS[fault] if fault else _USUAL
    table = np.full((len(SITUATIONS), 100), SITUATIONS["gone"])
    for situation, row in habits.items():
        rolls = np.repeat([SITUATIONS[outcome] for outcome in row], list(row.values()))
        table[SITUATIONS[situation], : len(rolls)] = rolls
    return table
