"""The worked examples of Levene and Loizou, and figures for the public sessions."""

import math
from itertools import pairwise
from random import Random

import numpy as np
import pytest
from pytest import approx
from scipy import sparse

from navtropy import Chain
from navtropy.analysis.model import ModelAnalysis
from navtropy.config.model import ModelSettings
from navtropy.markov.chain.convergence import departures_needed, settling_departures
from navtropy.markov.chain.entropy import entropy
from navtropy.markov.chain.error import misfit, sampling_error
from navtropy.markov.tables import Counts
from tests.support.chains import algorithm_1
from tests.support.sequences import M1, M2, count_links, draw_sessions, public_sessions, site_counts


@pytest.fixture(params=["M1 reduced", "M2"])
def m2(request):
    if request.param == "M2":
        return Chain.from_matrix(M2, pages=[1, 2, 3])
    return Chain.from_matrix(M1, home=0)


def walk_of_m2(steps, seed):
    """A walk of M2 is a walk of M1 with its visits to the home page taken out."""
    views = [
        int(page[1:]) - 1 for session in draw_sessions(M1, steps + 1, seed) for page in session
    ]
    return views[: steps + 1]


def counts_of(walk):
    return Counts((np.ones(len(walk) - 1), (walk[:-1], walk[1:])), (3, 3))


def test_reduction_and_stationary_distribution(m2):
    assert m2.fundamental.transitions == approx(M2)
    assert m2.ranks == approx([0, 0.3724605, 0.3115124, 0.3160271], abs=1e-7)
    assert m2.entropy_reduced == approx(0.9297983, abs=1e-7)


def test_entropies():
    assert Chain.from_matrix(M1, home=0).entropy == approx(0.9791932, abs=1e-7)
    assert Chain.from_matrix(M2).entropy == approx(0.9297983, abs=1e-7)
    learned = Chain.from_sessions(draw_sessions(M1, 300_000))
    assert learned.entropy == approx(0.9791932, abs=0.003)
    assert learned.entropy_reduced == approx(0.9297983, abs=0.006)


def test_bounds(m2):
    bounds = m2.bounds(epsilon=0.01, risk=0.05)
    assert bounds.beta == 2
    assert (bounds.eta, bounds.trace) == approx((9.5238095, 2.2550790), abs=1e-7)
    assert bounds.tour_bound == approx(878.0045, abs=1e-4)
    assert bounds.visit_bound == approx(2 * (2 + 9.5238095))
    assert round(bounds.link_clicks / 1e9, 1) == 2.9
    assert bounds.chain_clicks == approx(8 * bounds.link_clicks)


def test_waiting_times(m2):
    assert m2.fundamental.first_passage[0] == approx([0, 2.2898551, 1.7142857], abs=1e-7)
    assert m2.fundamental.waiting[0, 1] == approx(15.7140975, abs=1e-7)
    assert m2.fundamental.recurrence[0, 1] == approx(1 / (0.3724605 * 0.2))
    assert m2.fundamental.recurrence[1, 1] == math.inf


def test_hoeffding_sample_size():
    assert departures_needed(delta=0.05, risk=0.05) == 738


@pytest.mark.parametrize("epsilon", [0.1, 0.25, 1])
def test_equation_17_solves_the_equation_before_it(epsilon):
    alpha = np.array([0.12, 0.1, 0.1])
    x = settling_departures(Counts(M2), epsilon)
    assert np.log2((1 + x) / (1 + alpha * x)) == approx(np.log2(1 / alpha) - epsilon)


def test_equation_12_is_what_algorithm_1_returns():
    walk = walk_of_m2(3_000, seed=0)
    assert entropy(counts_of(walk)) == approx(algorithm_1(walk), abs=1e-10)


def test_only_the_undivided_sum_is_monotone():
    walk = walk_of_m2(20_000, seed=0)
    links = np.zeros((len(walk) - 1, 9))
    links[np.arange(len(links)), [3 * a + b for a, b in pairwise(walk)]] = 1
    links = links.cumsum(axis=0).reshape(-1, 3, 3)
    shares = links / np.maximum(links.sum(axis=2, keepdims=True), 1)
    totals = -(links * np.log2(np.where(links > 0, shares, 1))).sum(axis=(1, 2))
    assert totals[-1] / len(totals) == approx(entropy(counts_of(walk)))
    assert (np.diff(totals) > -1e-9).all()
    assert (np.diff(totals / np.arange(1, len(walk))) < 0).mean() == approx(0.77, abs=0.02)


def test_the_bias_is_in_bits_and_the_error_is_chi_squared():
    samples = [counts_of(walk_of_m2(500, seed)) for seed in range(600)]
    errors = np.array([misfit(counts, sparse.csr_array(M2)).divergence for counts in samples])
    expected = sampling_error(samples[0])
    assert expected.freedom == 5
    assert expected.bias == approx(0.00721, abs=5e-6)
    assert errors.mean() == approx(expected.bias, rel=0.1)
    assert (errors < expected.limit).mean() == approx(0.95, abs=0.025)


def test_the_cloning_test_as_printed_fires_on_a_chain_with_no_memory():
    arrivals = Chain.from_matrix(M2).ranks[1:, None] * M2
    as_printed = arrivals / arrivals.sum(axis=0) - 1 / np.count_nonzero(M2, axis=0)
    assert as_printed.max() == approx(0.47, abs=0.005)
    assert Chain.from_sessions(draw_sessions(M1, 50_000)).model.clones == 0


def test_weights_count_in_the_likelihood():
    sessions = [["A", "B"]] * 3 + [["A", "C"]]
    chain = Chain.from_sessions(sessions)
    bits = sum(chain.trail(session, entry=False).log2_probability for session in sessions)
    assert bits == approx(-3.245, abs=5e-4)
    assert entropy(count_links(sessions)) * 12 == approx(3.245, abs=5e-4)


@pytest.mark.parametrize(
    ("name", "bits", "transitions", "edges"),
    [("msnbc", 2.449714, 5_688_612, 323), ("fifa98", 5.070955, 1_020_404, 103_566)],
)
def test_public_sessions(name, bits, transitions, edges):
    chain = Chain.from_sessions(public_sessions(name), order=1)
    assert chain.entropy == approx(bits, abs=1e-6)
    assert (chain.links.sum(), chain.links.nnz) == (transitions, edges)


@pytest.mark.parametrize(
    ("name", "limit", "losses"),
    [("msnbc", 200_000, (2.474, 2.336, 2.307)), ("fifa98", None, (5.533, 5.445, 5.542))],
)
def test_clones_beat_the_best_fixed_order(name, limit, losses):
    """`losses` are those of orders 1 to 3, with every fifth session held out."""
    chain = ModelAnalysis(site_counts(public_sessions(name, limit)), ModelSettings())
    assert chain.model.first_order_log_loss == approx(losses[0], abs=0.002)
    assert chain.model.log_loss < min(losses)
    assert chain.model.states <= {"msnbc": 4_158, "fifa98": 93_865}[name] / 4


def test_a_sparse_site_reads_low_even_with_the_bias_added():
    sessions, random = public_sessions("fifa98"), Random(0)
    for size, plain, corrected in [(30, 1.74, 2.12), (300, 3.53, 3.87), (3_000, 4.60, 4.78)]:
        chains = [Chain.from_sessions(random.sample(sessions, size), order=1) for _ in range(20)]
        assert np.mean([chain.entropy for chain in chains]) == approx(plain, abs=0.1)
        bias = np.mean([chain.convergence.bias for chain in chains])
        assert bias == approx(corrected - plain, abs=0.02)
        assert all(chain.entropy_interval[1] > 5.14 for chain in chains)
