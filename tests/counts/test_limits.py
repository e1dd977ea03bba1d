from collections import Counter

import numpy as np
import pytest
from hypothesis import given

from navtropy.clicks.batch import OTHER, OUTSIDE
from navtropy.markov.tables import UNKNOWN
from tests.support import oracles
from tests.support.feeding import (
    click_streams,
    edges,
    feed,
    finish,
    links_of,
    live_pipeline,
    profile,
    status_of,
    totals,
)

DAY = 86_400


def test_pages_and_sites_past_the_limit_go_to_other_and_totals_add_up():
    clicks = [(n, f"s{n % 10}", n % 7, f"/p{n}") for n in range(500)]
    status = status_of(finish(feed(live_pipeline(max_pages=20, max_sites=3), clicks)))
    assert len(status.totals.sites.keys() - {OTHER}) == 3
    assert status.tables["pages"] == 20
    assert status.clicks == 500
    for site in map(status.totals.site, status.totals.sites):
        assert site.transitions == site.clicks + site.sessions


def test_cold_pages_make_way_for_new_ones():
    old = [(n, "a", "ann", f"/old{n}") for n in range(7)] + [(9, "a", "ann", "/home")]
    later = [(2 * DAY, "a", "ann", "/home"), (2 * DAY + 1, "a", "ann", "/refused")]
    new = [(2 * DAY + 2, "a", "ann", "/new"), (2 * DAY + 3, "a", "ann", "/home")]
    pipeline = feed(feed(live_pipeline(max_pages=8), old), later)
    finish(feed(pipeline, new))

    kept = set(links_of(pipeline).pages("a"))
    assert {"/home", "/new"} <= kept
    assert "/refused" not in kept
    folded = [(*click[:3], click[3] if click[3] in kept else OTHER) for click in old + later + new]
    expected = oracles.edges_of(folded, "a")
    assert edges(pipeline, "a") == expected
    assert totals(pipeline, "a").entropy == pytest.approx(oracles.equation_12(expected))
    assert profile(pipeline, "a", "ann").entropy == pytest.approx(oracles.equation_12(expected))
    histories = pipeline.snapshot().site("a").histories
    assert histories.fitted.sum() + histories.held_out.sum() == expected.total()


def test_cold_sites_make_way_for_new_ones():
    clicks = [(0, "spam", "ann", "/"), (1, "a", "ann", "/"), (2 * DAY, "a", "ann", "/")]
    pipeline = feed(live_pipeline(max_sites=2), clicks)
    status = status_of(feed(pipeline, [(2 * DAY, "b", "ann", "/")]))
    assert {name: status.totals.site(name).clicks for name in status.totals.sites} == {
        OTHER: 1,
        "a": 2,
        "b": 1,
    }


def test_no_link_joins_two_sites_when_one_gets_in_during_a_session():
    pipeline = feed(live_pipeline(max_sites=2), [(0, "spam", "ann", "/"), (1, "a", "ann", "/")])
    feed(pipeline, [(2 * DAY, "a", "ann", "/"), (2 * DAY, "b", "bo", "/x")])
    finish(feed(pipeline, [(2 * DAY + 1, "b", "bo", "/y"), (2 * DAY + 2, "b", "bo", "/z")]))
    assert edges(pipeline, "b") == {(OUTSIDE, "/y"): 1, ("/y", "/z"): 1, ("/z", OUTSIDE): 1}
    assert edges(pipeline, OTHER) == {(OUTSIDE, OTHER): 2, (OTHER, OUTSIDE): 2}


def test_too_many_links_fold_the_least_viewed_pages():
    pages = np.random.default_rng(0).zipf(1.3, 3000) % 200
    pipeline = feed(
        live_pipeline(max_links=300), [(n, "a", 1, f"/p{p}") for n, p in enumerate(pages)]
    )
    feed(pipeline, [(3000, "a", 1, "/p1")])
    assert len(pipeline.aggregator.links) <= 300
    assert "/p1" in links_of(pipeline).pages("a")
    assert totals(pipeline, "a").clicks == 3001


def test_past_the_link_limit_cold_pages_go_before_new_ones():
    old = [(n, "a", 1, f"/old{n % 100}") for n in range(1000)]
    new = [(3 * 86_400 + n, "a", 1, f"/new{n}") for n in range(20)]
    pipeline = feed(live_pipeline(max_links=100), old + new)
    assert {page for *_, page in new} <= set(links_of(pipeline).pages("a"))


@given(click_streams())
def test_forgetting_users_never_changes_a_site(clicks):
    pipeline = live_pipeline(max_users=1, max_user_bytes=64)
    for click in clicks:
        feed(pipeline, [click])
    site = clicks[0][1]
    assert edges(finish(pipeline), site) == oracles.edges_of(clicks, site)


@pytest.mark.parametrize("limit", [{"max_users": 500}, {"user_idle_days": 1}])
def test_the_users_idle_longest_are_forgotten(limit):
    pipeline = live_pipeline(**limit)
    for hour in range(200):
        feed(pipeline, [(3600 * hour, "a", f"{hour}-{n}", "/") for n in range(10)])
    status = status_of(pipeline)
    assert status.tables["users"] <= 500
    assert status.tables["users"] + status.users_evicted == 2000
    assert profile(pipeline, "a", "0-0") is None
    assert profile(pipeline, "a", "190-0").clicks == 1


def test_all_users_together_stay_within_their_memory():
    pipeline = live_pipeline(max_user_memory_mb=1)
    for hour in range(40):
        feed(pipeline, [(3600 * hour, "a", (hour, n % 50), f"/p{n // 50}") for n in range(2000)])
        assert pipeline.sessionizer.shard.users.table_bytes < 1.2 * 2**20
    assert status_of(pipeline).users_evicted


def test_one_user_cannot_fill_memory():
    clicks = [(n, "a", "crawler", f"/p{n}") for n in range(5000)]
    pipeline = finish(feed(live_pipeline(max_user_bytes=1024), clicks))
    user = profile(pipeline, "a", "crawler")
    assert user.clicks == 5000
    assert len(user.links) < 128
    assert edges(pipeline, "a") == oracles.edges_of(clicks, "a")


def test_the_longest_idle_session_ends_at_the_limit():
    pipeline = feed(live_pipeline(max_open_sessions=3), [(n, "a", n, "/") for n in range(10)])
    assert status_of(pipeline).sessions_cut_short == 7
    assert [profile(pipeline, "a", n).session_open for n in range(10)] == [False] * 7 + [True] * 3


@given(click_streams())
def test_histories_count_every_run_of_pages(clicks):
    site = clicks[0][1]
    counts = finish(feed(live_pipeline(), clicks)).snapshot().site(site)
    expected = Counter()
    for (name, _), sessions in oracles.sessions_of(clicks).items():
        for pages in sessions if name == site else []:
            states = [0, 0, 0, *(counts.states[page] for page in pages), 0]
            expected.update(tuple(states[n : n + 4][::-1]) for n in range(len(pages) + 1))
    found = counts.histories
    trails = map(tuple, np.column_stack([found.targets, found.contexts]).tolist())
    assert dict(zip(trails, found.fitted + found.held_out, strict=True)) == expected


def test_a_full_history_table_keeps_what_is_common():
    random, pipeline = np.random.default_rng(0), live_pipeline(max_histories=3000)
    for user in range(4000):
        pages = (
            ["A", "B", "C", "D"] if user % 2 else [f"/p{p}" for p in random.integers(30, size=6)]
        )
        feed(pipeline, [(user, "a", user, page) for page in pages])
        assert len(pipeline.aggregator.histories) <= 3000
    counts = pipeline.snapshot().site("a")
    contexts = counts.histories.contexts
    assert [counts.states[page] for page in "CBA"] in contexts.tolist()
    assert (contexts[:, 2] == UNKNOWN).any()
