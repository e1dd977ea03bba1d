import pytest
from pytest import approx

from navtropy import Chain
from tests.support.chains import dense_entropy, random_site, two_sections
from tests.support.sequences import M1, draw_sessions


@pytest.mark.parametrize(
    ("matrix", "clicks", "runs"),
    [
        (M1, 2_000, 100),
        (random_site(2_000, 20).toarray(), 20_000, 10),
        (two_sections(), 8_000, 100),
    ],
)
def test_the_interval_holds_the_true_entropy(matrix, clicks, runs):
    truth = dense_entropy(matrix)
    chains = [Chain.from_sessions(draw_sessions(matrix, clicks, s), order=1) for s in range(runs)]
    intervals = [chain.entropy_interval for chain in chains]
    assert sum(low <= truth <= high for low, high in intervals) >= 0.9 * runs


def test_the_interval_narrows():
    low, high = Chain.from_sessions(draw_sessions(M1, 1_000_000), order=1).entropy_interval
    assert 0 < high - low < 0.02


def test_rare_pages_do_not_hold_a_site_back():
    chain = Chain.from_sessions([["/"]] * 738 + [[f"/rare/{page}"] for page in range(50)])
    assert chain.convergence.converged
    assert chain.convergence.covered == approx((2 * 738 + 50) / (2 * 738 + 100))
    assert chain.convergence.clicks_needed == 0
    assert (chain.page("/").converged, chain.page("/rare/1").converged) == (True, False)
    assert not Chain.from_sessions([["/"]] * 737).convergence.converged


def test_the_clicks_still_needed_are_enough_and_no_more():
    sessions = [["/", "/a"], ["/", "/b", "/a"]]
    needed = Chain.from_sessions(sessions * 10).convergence.clicks_needed
    repeats = 10 + needed // 5
    assert Chain.from_sessions(sessions * repeats).convergence.converged
    assert not Chain.from_sessions(sessions * (repeats - 1)).convergence.converged


def test_equation_17_by_page_and_by_tour():
    chain = Chain.from_sessions([["/", "/a"]] * 9 + [["/", "/b"]], tolerance=1)
    assert chain.page("/").settling_departures == 1 / 0.1 - 2
    assert chain.convergence.settling_clicks == 8 * 3
