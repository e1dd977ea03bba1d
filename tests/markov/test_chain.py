"""The sparse mathematics against dense calculations, and on chains that break its assumptions."""

import math
from itertools import pairwise, product

import numpy as np
import pytest
from pytest import approx
from scipy import sparse

from navtropy import Chain
from navtropy.errors import NavtropyError
from navtropy.markov.chain.entropy import entropy
from navtropy.markov.chain.sessions import count_sessions
from navtropy.markov.chain.solve import DENSE_STATES
from tests.support.chains import dense_entropy, dense_stationary, random_site
from tests.support.sequences import M1, M2, count_histories, count_links, draw_sessions

SIZES = [3, 12, 60, DENSE_STATES + 100]


def dense_reduction(matrix):
    return matrix[1:, 1:] + np.outer(matrix[1:, 0], matrix[0, 1:])


@pytest.mark.parametrize("pages", SIZES)
@pytest.mark.parametrize("learned", [False, True])
def test_entropy_rank_and_reduction(pages, learned):
    site = random_site(pages, 4, seed=pages)
    chain = (
        Chain.from_sessions(draw_sessions(site, 9_000))
        if learned
        else Chain.from_matrix(site, home=0)
    )
    matrix = chain.transitions.toarray()
    assert chain.entropy == approx(dense_entropy(matrix))
    assert chain.entropy_reduced == approx(dense_entropy(dense_reduction(matrix)))
    assert chain.ranks[1:] == approx(dense_stationary(dense_reduction(matrix)), abs=1e-9)
    assert sum(chain.page(page).entropy_share for page in chain.names) == approx(1)


@pytest.mark.parametrize("pages", SIZES)
def test_goals(pages):
    site = random_site(pages, 4, seed=pages).toarray()
    goal = Chain.from_matrix(site, home=0).goal(2, limit=pages)
    # Follow the walkers step by step until none is left.
    steps = site.copy()
    steps[:, 0], steps[2] = 0, 0
    arriving, chances, clicks = np.eye(len(site))[2], np.eye(len(site))[2], 0
    for step in range(1, 200):
        arriving = steps @ arriving
        chances, clicks = chances + arriving, clicks + step * arriving
    assert (goal.chance, goal.clicks) == approx((chances[0], clicks[0] / chances[0]))
    assert len(goal.pages) == pages
    for page in goal.pages:
        state = int(page.page)
        assert page.chance == approx(chances[state], abs=1e-9)
        expected = approx(clicks[state] / chances[state], rel=1e-4) if chances[state] else None
        assert page.clicks == expected


def test_a_long_corridor_and_a_tight_loop_are_solved():
    chain = Chain.from_sessions([list(range(5_000)), ["a", "b"] * 5_000 + [0]])
    assert chain.goal(4_999).chance == approx(0.5)
    assert chain.goal(4_999).clicks == approx(10_000)
    assert chain.entropy_interval[0] <= chain.entropy <= chain.entropy_interval[1]


def test_one_visitor_wandering_over_a_long_list_is_solved():
    walk = np.cumsum(np.random.default_rng(0).choice([-3, -2, -1, 1, 2, 3], 100_000)).tolist()
    chain = Chain.from_sessions([walk], order=1)
    assert chain.goal(walk[-1]).chance == approx(1)
    assert chain.entropy_interval[0] < math.log2(6) < chain.entropy_interval[1]


@pytest.mark.parametrize("seed", range(8))
def test_fundamental_matrix_and_bounds(seed):
    random = np.random.default_rng(seed)
    matrix = random.random((7, 7)) * (random.random((7, 7)) < 0.15) + np.roll(np.eye(7), 1, 1)
    matrix[0, 0] += 0.5
    matrix /= matrix.sum(axis=1, keepdims=True)
    small = Chain.from_matrix(matrix).fundamental
    powers = [np.linalg.matrix_power(matrix, power) for power in range(40)]
    assert small.beta == next(power for power in range(1, 40) if powers[power].all())
    assert small.eta == approx(1 / powers[small.beta].min())
    for goal in range(7):
        others = np.arange(7) != goal
        times = np.linalg.solve(np.eye(6) - matrix[others][:, others], np.ones(6))
        assert small.first_passage[others, goal] == approx(times)
    assert np.abs(np.diag(small.matrix) - small.matrix).max() <= small.visit_bound


@pytest.mark.parametrize(("start", "end"), [(None, None), (2, None), (None, 3), (1, 4)])
@pytest.mark.parametrize("length", [1, 2, 4])
def test_trails_against_all_trails(start, end, length):
    site = random_site(5, 6, skew=0).toarray()
    chain = Chain.from_matrix(site, home=0, tolerance=0.3)
    every = {}
    for pages in product(range(1, 6), repeat=length):
        walk = pages if start else (0, *pages)
        chance = math.prod(site[link] for link in pairwise(walk))
        if chance and start in (None, pages[0]) and end in (None, pages[-1]):
            every[tuple(map(str, pages))] = chance
    best = chain.trails(length, start, end, limit=7)
    assert [trail.probability for trail in best] == approx(sorted(every.values())[::-1][:7])
    for trail in best:
        assert trail.probability == approx(every[tuple(trail.pages)])
        assert chain.trail(trail.pages, entry=not start).probability == approx(trail.probability)
    if steps := length - bool(start):
        near = {t for t, p in every.items() if abs(math.log2(p) / steps + chain.entropy) <= 0.3}
        typical = chain.trails(length, start, end, typical=True, limit=1000)
        assert {tuple(trail.pages) for trail in typical} == near
        assert all(trail.typical for trail in typical)


def test_typical_trails_are_found_on_a_large_site():
    chain = Chain.from_matrix(random_site(3_000, 10), home=0)
    found = chain.trails(12, typical=True)
    assert len(found) == 10
    assert all(trail.log2_probability == approx(-12 * chain.entropy, abs=0.1) for trail in found)


def test_an_impossible_trail():
    trail = Chain.from_matrix(M2).trail([1, 1])
    assert (trail.probability, trail.log2_probability, trail.typical) == (0, None, False)


def test_a_periodic_chain_has_waiting_times_but_no_bounds():
    chain = Chain.from_matrix(np.roll(np.eye(3), 1, 1))
    assert (chain.entropy, chain.ranks[1:].tolist()) == (0, approx([1 / 3] * 3))
    assert chain.fundamental.first_passage[0] == approx([0, 1, 2])
    assert chain.bounds().beta is chain.bounds().tour_bound is chain.bounds().link_clicks is None


def test_two_closed_classes_have_no_entropy_but_still_have_goals():
    chain = Chain.from_matrix([[1, 0, 0], [0.25, 0.5, 0.25], [0, 0, 1]])
    assert chain.entropy is chain.entropy_reduced is chain.bounds() is chain.page(0).rank is None
    assert chain.trails(typical=True) == []
    assert [(page.chance, page.clicks) for page in chain.goal(2).pages] == [
        (0, None),
        (0.5, 2),
        (1, 0),
    ]


def test_transient_pages_have_rank_zero():
    chain = Chain.from_matrix([[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0.5, 0.5]])
    assert (chain.entropy, chain.entropy_reduced) == (1, 1)
    assert chain.ranked_pages == ["1", "2"]
    assert chain.bounds().beta == 1


@pytest.mark.parametrize("chain", [Chain.from_matrix([[1]]), Chain.from_sessions([["a"]] * 9)])
def test_one_page(chain):
    assert (chain.entropy, chain.entropy_reduced, chain.pages()[0].rank) == (0, 0, 1)
    assert (chain.bounds().beta, chain.bounds().eta) == (1, 1)


@pytest.mark.parametrize("chain", [Chain.from_matrix(np.empty((0, 0))), Chain.from_sessions([[]])])
def test_nothing_at_all(chain):
    assert chain.entropy is chain.entropy_reduced is chain.bounds() is None
    assert chain.pages() == chain.trails() == chain.predict([]).next == []


def test_a_large_site_has_no_dense_results():
    assert Chain.from_matrix(random_site(301, 3), home=0).bounds() is None


def test_sessions_are_counted_as_the_oracle_counts_them():
    sessions = draw_sessions(random_site(30, 4), 3_000)
    chain = Chain.from_sessions(iter(session) for session in [[], *sessions])
    assert (chain.links != count_links(sessions, chain.names)).nnz == 0
    assert chain.entropy == approx(entropy(count_links(sessions)))


@pytest.mark.parametrize(("pages", "order"), [(10, 1), (10, 3), (5_000, 3), (100_000, 5)])
def test_histories_are_counted_as_the_oracle_counts_them(pages, order):
    """At the largest size a history does not fit in one 64-bit number."""
    random = np.random.default_rng(0)
    lengths = random.integers(1, 9, 500)
    views = random.integers(pages - 4, pages, lengths.sum(), np.int32)
    sessions = [session.tolist() for session in np.split(views, lengths.cumsum()[:-1])]

    def table(seen):
        rows = np.column_stack([seen.contexts, seen.targets, seen.fitted + seen.held_out])
        return sorted(rows.tolist())

    _, histories = count_sessions(views, lengths, pages, order)
    assert table(histories) == table(count_histories(sessions, range(pages), order))
    assert histories.held_out.sum() / (lengths + 1).sum() == approx(0.2, abs=0.04)


def test_misfit_tells_the_true_matrix_from_another():
    learned, names = Chain.from_sessions(draw_sessions(M1, 20_000)), ["home", "/1", "/2", "/3"]
    other = M1.copy()
    other[1] = 0.45, 0, 0, 0.55
    assert learned.misfit(Chain.from_matrix(M1, names, "home")).p_value > 0.05
    assert learned.misfit(Chain.from_matrix(other, names, "home")).p_value < 1e-6
    other[1] = 1, 0, 0, 0
    assert learned.misfit(Chain.from_matrix(other, names, "home")).divergence == math.inf


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: Chain.from_matrix([[0.5, 0.5], [1]]), "all of one length"),
        (lambda: Chain.from_sessions([[["a"]]]), "a name or a number"),
        (lambda: Chain.from_matrix([[0.5, 0.4], [0, 1]]), "row 0 of the matrix sums to 0.9"),
        (lambda: Chain.from_matrix([[1.5, -0.5], [0, 1]]), "negative"),
        (lambda: Chain.from_matrix([[math.nan]]), "not a number"),
        (lambda: Chain.from_matrix(sparse.csr_array((2, 3))), "square"),
        (lambda: Chain.from_matrix(M2, pages="ab"), "2 pages are named"),
        (lambda: Chain.from_matrix(M2, home="x"), "home page"),
        (lambda: Chain.from_sessions(["/a", "/b"]), "list of pages"),
        (lambda: Chain.from_sessions([["(outside)"]]), "is taken"),
        (lambda: Chain.from_matrix(M2).predict(["x"]), "no page is named 'x'"),
        (lambda: Chain.from_sessions([["/a"]]).predict("/a"), "list of pages"),
        (lambda: Chain.from_matrix(M2).trails(21), "from 1 to 20"),
    ],
)
def test_refusals(ask, message):
    with pytest.raises(NavtropyError, match=message):
        ask()
