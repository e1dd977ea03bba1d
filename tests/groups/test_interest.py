import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from navtropy.analysis.user_matrix import UserMatrix
from navtropy.config.groups import GroupSettings
from navtropy.markov.groups.interest import Interests
from navtropy.markov.groups.similarity import mean_cosine, unit_rows
from tests.support.planted import plant
from tests.support.tendency import dense_interest

# Wider ratios can all but split the chain, and then the dense solve is not good to 1e-8 either.
coefficient = st.floats(-2, 2).map(lambda power: 10**power)


@settings(max_examples=300)
@given(
    seed=st.integers(0, 2**32),
    size=st.integers(2, 80),
    density=st.sampled_from([0, 0.02, 0.1, 0.5, 1]),
    coefficients=st.tuples(coefficient, coefficient, coefficient, coefficient),
)
def test_vectors_match_the_dense_solve(seed, size, density, coefficients):
    random = np.random.default_rng(seed)
    linked = (random.random((size, size)) < density) & ~np.eye(size, dtype=bool)
    graph = sparse.csr_array(linked.astype(np.int8))
    views = random.poisson([[0], [0.1], [1], [20]], (4, size)).astype(float)
    vectors = Interests(graph, *coefficients).vectors(sparse.csr_array(views))
    expected = [dense_interest(graph, row, *coefficients) for row in views]
    np.testing.assert_allclose(vectors, expected, rtol=0, atol=1e-8)


@pytest.mark.parametrize("novelty", [None, 1e-4, 1e-6])
@pytest.mark.parametrize("shape", ["ring", "star", "islands"])
def test_periodic_and_split_graphs_match_too(shape, novelty):
    pages = np.arange(1, 200)
    linked = np.zeros((200, 200), np.int8)
    linked[pages, {"ring": pages - 1, "star": 0 * pages, "islands": pages ^ 1}[shape]] = 1
    graph, views = sparse.csr_array(linked), (np.arange(200) % 70 == 3) * 1.0
    interests = Interests(graph, novelty=novelty)
    expected = dense_interest(graph, views, interests.relevance, 1, 1, interests.novelty)
    found = interests.vectors(sparse.csr_array([views]))[0]
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-8)


@pytest.mark.parametrize("pages", [100, 5000])
@pytest.mark.parametrize("links", [0, 4])
def test_fitted_coefficients_put_interest_on_viewed_pages(pages, links):
    matrix = UserMatrix(plant(0, 4, pages, 500, links=links).counts, GroupSettings())
    views = matrix.views[:10]
    vectors = matrix.interests.vectors(views)
    assert (vectors * views.sign()).sum(axis=1).min() > 0.8
    shortcut = unit_rows(sparse.csr_array(views.power(2) * matrix.interests.hold))
    assert (shortcut * unit_rows(sparse.csr_array(vectors))).sum(axis=1).mean() > 0.95


@given(seed=st.integers(0, 2**32), rows=st.integers(2, 30))
def test_threshold_is_the_mean_of_all_pairs(seed, rows):
    vectors = np.random.default_rng(seed).poisson(0.5, (rows, 8)) + np.eye(8)[np.arange(rows) % 8]
    lengths = np.linalg.norm(vectors, axis=1)
    cosines = vectors @ vectors.T / np.outer(lengths, lengths)
    with_an_empty_row = sparse.csr_array(np.vstack([vectors, np.zeros(8)]))
    assert mean_cosine(unit_rows(with_an_empty_row)) == pytest.approx(
        cosines[np.triu_indices(rows, 1)].mean(), abs=1e-12
    )
