import re
import threading
import time
from dataclasses import replace

import numpy as np
import pytest

from navtropy.errors import NavtropyError
from navtropy.simulation.clicks import NO_PAGE, Clicks
from navtropy.simulation.scenario import MONDAY, Episode, Scenario
from navtropy.simulation.shop import DEPARTMENTS, MAX_PAGES, MIN_PAGES, Shop
from navtropy.simulation.traffic import SESSIONS_PER_BATCH, live, traffic
from navtropy.times import DAY, HOUR, SECOND

SHOP = Scenario(sessions_per_day=40_000)
AFTERNOON = (MONDAY + 14 * HOUR, 2 * HOUR)


def clicks_of(scenario, *episodes):
    return Clicks.merged(list(traffic(replace(scenario, episodes=episodes))))


def between(clicks, start, duration):
    return clicks.split(start)[1].split(start + duration)[0]


def share(clicks, source, target):
    source, target = map(SHOP.shop.paths.index, (source, target))
    taken = (clicks.referrers == source) & (clicks.pages == target)
    return taken.sum() / (clicks.pages == source).sum()


def test_a_seed_fixes_the_clicks():
    first, again, other = (clicks_of(replace(SHOP, seed=seed)) for seed in (1, 1, 2))
    assert np.array_equal(first.times, again.times) and np.array_equal(first.pages, again.pages)
    assert not np.array_equal(first.times[:100], other.times[:100])


def test_batches_are_bounded_and_in_order_across_their_seams():
    scenario = replace(SHOP, sessions_per_day=2_000_000, duration=3 * HOUR)
    batches = list(traffic(scenario))
    times = np.concatenate([batch.times for batch in batches])
    assert len(batches) > 3 and max(map(len, batches)) < 12 * SESSIONS_PER_BATCH
    assert (np.diff(times) >= 0).all() and scenario.start <= times[0] and times[-1] < scenario.end


def test_the_day_has_its_sessions_and_a_peak_ten_times_its_trough():
    clicks = clicks_of(replace(SHOP, sessions_per_day=100_000))
    starts = clicks[np.flatnonzero(clicks.referrers == NO_PAGE)]
    hourly = np.bincount((starts.times - MONDAY) // HOUR)
    assert len(starts) == pytest.approx(100_000, rel=0.02)
    assert hourly.max() / hourly.min() == pytest.approx(10, rel=0.15)


@pytest.mark.parametrize("pages", [MIN_PAGES, 50, 111, 50_000, MAX_PAGES])
def test_every_page_has_its_own_path_of_plain_words(pages):
    paths = Shop(pages).paths
    assert len(set(paths)) == len(paths) == pages
    assert re.fullmatch("[a-z/-]+", "".join(paths))


def test_a_searched_product_sells_better():
    clicks = clicks_of(replace(SHOP, users=10**7))
    pages = clicks.pages[np.argsort(clicks.users, kind="stable")]
    at_product = pages[1:-1] >= SHOP.shop.first_product
    searched = pages[:-2] == SHOP.shop.paths.index("/search")
    bought = pages[2:] == SHOP.shop.paths.index("/cart")
    assert bought[at_product & searched].mean() > 3 * bought[at_product & ~searched].mean()


def test_users_keep_to_their_departments():
    clicks = clicks_of(SHOP)
    views = clicks[np.flatnonzero(clicks.pages >= SHOP.shop.first_product)]
    departments = SHOP.shop.section_of(views.pages) % DEPARTMENTS
    assert 0.85 < (departments == views.users % DEPARTMENTS).mean() < 0.95


@pytest.mark.parametrize(
    ("kind", "target", "usual", "faulty"),
    [
        ("broken-link", "/checkout", 0.48, 0.02),
        ("swap", "/deals", 0.08, 0.27),
        ("login-loop", "/login", 0.07, 0.69),
    ],
)
def test_an_incident_changes_its_page_only_while_it_lasts(kind, target, usual, faulty):
    incident = Episode(kind, *AFTERNOON)
    clicks = clicks_of(SHOP, incident)
    during, after = between(clicks, *AFTERNOON), between(clicks, incident.end, 4 * HOUR)
    assert share(during, incident.page, target) == pytest.approx(faulty, abs=0.03)
    assert share(after, incident.page, target) == pytest.approx(usual, abs=0.03)


def test_wanderers_take_links_that_nobody_else_does():
    def links(*episodes):
        clicks = between(clicks_of(SHOP, *episodes), *AFTERNOON)
        return len(set(zip(clicks.referrers, clicks.pages, strict=True)))

    assert links(Episode("wandering", *AFTERNOON)) > 3 * links()


def test_disturbances_change_who_comes():
    usual = clicks_of(SHOP)
    surge, crawl = (clicks_of(SHOP, Episode(kind, *AFTERNOON)) for kind in ("surge", "crawler"))
    night = between(clicks_of(SHOP, Episode("night-audience", MONDAY, DAY)), MONDAY, 6 * HOUR)
    growth = len(between(surge, *AFTERNOON)) / len(between(usual, *AFTERNOON))
    assert growth == pytest.approx(5, rel=0.1)
    assert (crawl.users == SHOP.users).sum() == 7200 == len(crawl) - len(usual)
    assert (night.users % DEPARTMENTS == 0).mean() > 0.6


def test_live_traffic_never_runs_ahead_of_the_clock_and_loses_nothing():
    scenario = Scenario(sessions_per_day=10**8, start=time.time_ns() // 1000, duration=SECOND // 2)
    seen = 0
    for clicks in live(traffic(scenario), threading.Event()):
        assert clicks.times[-1] <= time.time_ns() // 1000
        seen += len(clicks)
    assert seen == len(clicks_of(scenario)) > 0


def test_a_shop_that_cannot_be_built_is_refused():
    with pytest.raises(NavtropyError, match="30 to 1,000,000 pages"):
        Scenario(pages=3)
