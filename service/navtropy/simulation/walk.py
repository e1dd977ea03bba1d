"""Sessions walk through the shop side by side, one click each in every round."""

from collections.abc import Iterator

import numpy as np

from navtropy.arrays import Ints
from navtropy.simulation.clicks import NO_PAGE, Clicks
from navtropy.simulation.habits import FAULTS, FRAME_PAGE, SITUATIONS, outcomes
from navtropy.simulation.scenario import Scenario
from navtropy.simulation.shop import DEPARTMENTS, Shop
from navtropy.times import MINUTE, SECOND

LOYALTY = 0.88
"""How often users choose their own department. User u's is `u % DEPARTMENTS`."""
WANDERERS = 0.25
USUAL_PAUSE = 16 * SECOND
LONGEST_PAUSE = 20 * MINUTE


def walk(
    scenario: Scenario, times: Ints, users: Ints, rng: np.random.Generator
) -> Iterator[Clicks]:
    """The first clicks of sessions that start at these times, then the second, and so on."""
    situations: Ints = np.full(len(times), SITUATIONS["arrive"])
    pages: Ints = np.full(len(times), NO_PAGE)
    wanders = scenario.during("wandering", times) & (rng.random(len(times)) < WANDERERS)
    while len(times):
        situations = _next_situations(scenario, situations, times, rng)
        stays = np.flatnonzero(situations != SITUATIONS["gone"])
        times, users, referrers = times[stays], users[stays], pages[stays]
        situations, wanders = situations[stays], wanders[stays]
        pages = _pages(scenario.shop, situations, referrers, users, rng)
        yield Clicks(times, users, pages, referrers)
        situations[wanders] = SITUATIONS["lost"]
        pauses = SECOND + USUAL_PAUSE * rng.lognormal(0, 0.9, len(times))
        times = times + np.minimum(pauses, LONGEST_PAUSE).astype(np.int64)


def _next_situations(
    scenario: Scenario, situations: Ints, times: Ints, rng: np.random.Generator
) -> Ints:
    rolls = rng.integers(100, size=len(times))
    usual = outcomes()[situations, rolls]
    following: Ints = usual
    for fault in FAULTS:
        if (struck := scenario.during(fault, times)).any():
            faulty = outcomes(fault)[situations, rolls]
            following = np.where(struck & (faulty != usual), faulty, following)
    return following


def _pages(
    shop: Shop, situations: Ints, referrers: Ints, users: Ints, rng: np.random.Generator
) -> Ints:
    def among(*names: str) -> Ints:
        return np.concatenate([np.flatnonzero(situations == SITUATIONS[name]) for name in names])

    def sections_liked(rows: Ints) -> Ints:
        strays = rng.integers(DEPARTMENTS, size=len(rows))
        loyal = rng.random(len(rows)) < LOYALTY
        return shop.some_section(np.where(loyal, users[rows] % DEPARTMENTS, strays), rng)

    pages: Ints = FRAME_PAGE[situations]
    rows = among("section")
    pages[rows] = shop.section_page(sections_liked(rows))
    rows = among("back")
    pages[rows] = shop.section_page(shop.section_of(referrers[rows]))
    rows = among("listed")
    pages[rows] = shop.some_product(shop.section_of(referrers[rows]), rng)
    rows = among("searched", "found")
    pages[rows] = shop.some_product(sections_liked(rows), rng)
    rows = among("related")
    pages[rows] = shop.related_product(referrers[rows], rng)
    rows = among("lost")
    pages[rows] = rng.integers(shop.size, size=len(rows))
    return pages
