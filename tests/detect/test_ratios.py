"""Each test against the plain batch form of the same statistic."""

import math

import numpy as np
import pytest
from scipy import stats

from navtropy.detect import cusum
from navtropy.detect.errors import ERROR, Tallies, count_error
from navtropy.detect.falls import fall_ratios
from navtropy.detect.parameters import DEFAULTS
from navtropy.detect.rises import rise_ratio
from navtropy.detect.series import DROP, LINK, RISE, TESTS
from navtropy.detect.sites import SITE
from navtropy.detect.swaps import swap_alarms


def record(dtype, **fields):
    rows = np.zeros(1, dtype)
    for name, value in fields.items():
        rows[name] = value
    return rows[0]


def best_change(nats):
    """The CUSUM by its definition: the best of all starts, with that start."""
    tails = np.cumsum(nats[::-1])[::-1]
    return tails.max(), int(tails.argmax())


def nats_of(hits, usual, changed):
    return stats.bernoulli.logpmf(hits, changed) - stats.bernoulli.logpmf(hits, usual)


def run_of(factors, hits):
    run = record(cusum.RUN)
    for time, (factor, hit) in enumerate(zip(factors, hits, strict=True)):
        cusum.extend(run, factor, cusum.Outcome(time, True, bool(hit), 0.5, 0.0))
    return run


@pytest.mark.parametrize(("test", "left"), enumerate([DEFAULTS.dead, DEFAULTS.drop]))
def test_a_fall_scores_its_likeliest_start(test, left):
    rng = np.random.default_rng(1)
    chances = rng.uniform(0.1, 0.7, 300)
    hits = rng.random(300) < chances * np.where(np.arange(300) < 200, 1, 0.1)
    link = record(LINK, low_factor=0.75)
    trials = zip(chances, hits.tolist(), strict=True)
    run = run_of([fall_ratios(link, q, hit, False, DEFAULTS)[test] for q, hit in trials], hits)
    nats, start = best_change(nats_of(hits, 0.75 * chances, left * 0.75 * chances))
    assert (math.log(run["score"]), run["start"]) == (pytest.approx(nats), start)
    assert (run["hits"], run["visitors"]) == (hits[start:].sum(), 300 - start)


def test_a_rise_scores_its_likeliest_start():
    hits = np.random.default_rng(2).random(300) < np.where(np.arange(300) < 200, 0.2, 0.6)
    link = record(LINK, usual=0.2, high=0.25)
    run = run_of([rise_ratio(link, 0.2, 1.0, hit, False, DEFAULTS) for hit in hits.tolist()], hits)
    odds = DEFAULTS.rise * 0.25 / 0.75
    nats, start = best_change(nats_of(hits, 0.25, odds / (1 + odds)))
    assert (math.log(run["score"]), run["start"]) == (pytest.approx(nats), start)


def test_a_late_hit_undoes_its_miss():
    miss, late = cusum.ratio(0.4, 0.02, False, False), cusum.ratio(0.4, 0.02, True, True)
    assert miss * late == pytest.approx(cusum.ratio(0.4, 0.02, True, False))
    assert math.log(miss**7 * (miss * late) ** 3) == pytest.approx(
        cusum.log_ratio(3, 10, 0.4, 0.02)
    )


@pytest.mark.parametrize(("drop", "rise", "alarms"), [(7, 7, True), (5, 6, False), (3, 50, False)])
def test_a_swap_needs_both_of_its_halves(drop, rise, alarms):
    links, runs = np.zeros(4, LINK), np.zeros((4, TESTS), cusum.RUN)
    links["low_factor"] = 0.8
    runs["score"][1, DROP], runs["score"][2, RISE] = math.exp(drop), math.exp(rise)
    assert swap_alarms(links, runs, math.exp(10)) == alarms
    assert (runs["state"][1, DROP] == cusum.ALARMED) == alarms


def test_failures_score_as_poisson_events():
    site, tallies = record(SITE, threshold=1e99, week_trials=1e5), Tallies.empty()
    error = record(ERROR, status=500, tallies=(1 << 40, 2 << 40, 3 << 40), counts=1)
    for site["trials"] in (1000, 1300, 1900, 2000):
        count_error(tallies, error, site, DEFAULTS)
    usual = 0.5 / 1e5 / DEFAULTS.margin * 1000
    nats = stats.poisson.logpmf(4, DEFAULTS.error_rise * usual) - stats.poisson.logpmf(4, usual)
    assert np.log(tallies.held["run"]["score"]) == pytest.approx([nats] * 3)
