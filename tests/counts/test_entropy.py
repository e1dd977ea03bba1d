from collections import Counter
from dataclasses import replace
from decimal import Decimal, localcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from navtropy.clicks.batch import OUTSIDE
from navtropy.counts.running import step
from navtropy.counts.transitions import FIRST_LINK, UNTIMED
from navtropy.runtime.messages import OrderedClicks
from navtropy.times import MINUTE
from tests.support import oracles
from tests.support.feeding import (
    click_streams,
    edges,
    feed,
    finish,
    live_pipeline,
    ordered,
    profile,
    totals,
)


def close(value):
    return pytest.approx(value, abs=1e-9)


@given(click_streams(), st.integers(1, 150))
def test_sites_and_users_match_the_paper_whatever_the_batches(clicks, size):
    pipeline = live_pipeline()
    for start in range(0, len(clicks), size):
        feed(pipeline, clicks[start : start + size])
    finish(pipeline)

    for site in {click[1] for click in clicks}:
        expected, found = oracles.edges_of(clicks, site), totals(pipeline, site)
        assert edges(pipeline, site) == expected
        assert found.transitions == found.clicks + found.sessions == expected.total()
        if found.clicks > 1:
            *_, literal = oracles.algorithm_1(expected.elements())
            assert found.entropy == close(literal)
            assert found.entropy == close(oracles.equation_12(expected))
    for (site, user), sessions in oracles.sessions_of(clicks).items():
        steps, found = oracles.steps_of(sessions), profile(pipeline, site, user)
        assert {(a, b): count for a, b, count in found.links} == Counter(steps)
        *_, literal = oracles.algorithm_1(steps)
        assert found.entropy == (close(literal) if found.clicks > 1 else None)


@given(st.lists(st.sampled_from("abcdef"), min_size=2, max_size=60))
def test_entropy_is_right_after_every_click(pages):
    pipeline = live_pipeline()
    estimates = oracles.algorithm_1(oracles.steps_of([pages]))
    for time, (page, expected) in enumerate(zip(pages, estimates, strict=False)):
        feed(pipeline, [(time, "a", "ann", page)])
        assert totals(pipeline, "a").entropy == (close(expected) if time else None)
        assert profile(pipeline, "a", "ann").entropy == (close(expected) if time else None)


def test_large_tables_match_the_oracle():
    random = np.random.default_rng(1)
    users, pages = random.zipf(1.3, 90_000) % 3000, random.zipf(1.6, 90_000) % 500
    clicks = [(n, "a", int(u), f"/p{p}") for n, (u, p) in enumerate(zip(users, pages, strict=True))]
    pipeline = finish(feed(live_pipeline(), clicks))

    expected = oracles.edges_of(clicks, "a")
    assert edges(pipeline, "a") == expected
    assert totals(pipeline, "a").entropy == close(oracles.equation_12(expected))
    own = [
        oracles.equation_12(Counter(oracles.steps_of(sessions)))
        for sessions in oracles.sessions_of(clicks).values()
        if sum(map(len, sessions)) >= 5
    ]
    assert totals(pipeline, "a").user_entropy_mean == close(np.mean(own))


@pytest.mark.parametrize("count", [1, 4095, 4096, 4097, 10**6, 10**12])
def test_a_step_keeps_its_precision(count):
    with localcontext(prec=50):
        after, before = Decimal(count + 1), Decimal(count)
        exact = (after * after.ln() - before * before.ln()) / Decimal(2).ln()
    assert step(count) == pytest.approx(float(exact), abs=1e-10)


def test_a_dead_end_leads_outside_once_the_timeout_has_passed():
    pipeline = feed(live_pipeline(), [(0, "a", "ann", "A"), (1, "a", "ann", "B")])
    none, last = OrderedClicks.join([]), pipeline.sessionizer.shard.users.clock
    pipeline.count(replace(none, until=last + 30 * MINUTE))
    assert totals(pipeline, "a").open_sessions == 1
    pipeline.count(replace(none, until=last + 30 * MINUTE + 1))
    assert edges(pipeline, "a") == {(OUTSIDE, "A"): 1, ("A", "B"): 1, ("B", OUTSIDE): 1}


def test_a_backlog_that_comes_a_day_late_keeps_its_sessions():
    today = [(86_400 + n, "a", "ann", "A") for n in range(3)]
    yesterday = [(0, "a", "bo", "A"), (60, "a", "bo", "B"), (4000, "a", "bo", "C")]
    pipeline = feed(live_pipeline(), today)
    for click in yesterday:
        feed(pipeline, [click])
    assert edges(finish(pipeline), "a") == oracles.edges_of(today + yesterday, "a")


def test_transitions_say_what_is_new_to_their_session():
    pipeline = live_pipeline()
    clicks = [(n, "a", "ann", page) for n, page in enumerate("ABAB")] + [(9000, "a", "ann", "A")]
    batches = [*pipeline.sessionizer.count(ordered(clicks)), *pipeline.sessionizer.finish()]
    transitions, new = np.concatenate(batches), FIRST_LINK
    assert transitions["flags"].tolist() == [new, new, new, 0, new, new, new | UNTIMED]
    assert transitions["step"].tolist() == [0, 1, 2, 3, 4, 0, 1]
    assert transitions["time"][4] == transitions["time"][3] + 30 * MINUTE
