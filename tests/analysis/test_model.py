"""A site's model as the service sees it: open sessions, users, metrics and the report."""

import io
import json
import subprocess
from dataclasses import replace
from types import SimpleNamespace

import pytest
from prometheus_client import generate_latest
from pytest import approx
from rich.console import Console

from navtropy.analysis.model import ModelAnalysis
from navtropy.config.model import ModelSettings
from navtropy.counts.view import UserCounts
from navtropy.markov.chain.entropy import entropy
from navtropy.outputs.metrics.model import families
from navtropy.outputs.report.model import section
from tests.support.needs import program
from tests.support.sequences import count_links, count_users, site_counts

SHOP = [["/search", "/product", "/cart"], ["/ad", "/product"], ["/ad", "/product"]] * 400
SETTINGS = ModelSettings(goals=("/cart", "/missing"))


@pytest.fixture(scope="module")
def shop():
    return ModelAnalysis(site_counts(SHOP), SETTINGS)


def still_open(sessions):
    counts = site_counts(sessions)
    links = counts.links.copy()
    links.data[links.indices == 0] = 0
    links.eliminate_zeros()
    return replace(counts, links=links)


def test_summary(shop):
    summary = shop.summary().model_dump()
    assert summary["entropy_interval"][0] < shop.entropy < summary["entropy_interval"][1]
    assert summary["convergence"]["covered"] == approx(0.8)
    assert (summary["model"]["states"], summary["model"]["clones"]) == (7, 2)
    assert summary["model"]["entropy"] == approx(shop.entropy / 2)
    assert summary["goals"] == [
        {"goal": "/cart", "chance": approx(1 / 3), "clicks": approx(3), "pages": []},
        {"goal": "/missing", "chance": None, "clicks": None, "pages": []},
    ]


def test_an_open_session_does_not_trap_the_chain():
    sessions = [["/a", "/b", "/b", "/b"], ["/a", "/c"]]
    live = ModelAnalysis(still_open(sessions), ModelSettings())
    ended = ModelAnalysis(site_counts(sessions), ModelSettings())
    assert live.ranks == approx([0, 2 / 6, 3 / 6, 1 / 6])
    assert live.entropy == approx(entropy(live.links))
    assert live.entropy_reduced == approx(ended.entropy_reduced)
    assert live.bounds() == ended.bounds()
    assert live.goal("/c") == ended.goal("/c")
    assert live.page("/c").entropy is None
    assert live.predict(["/c"]).next == []


@pytest.mark.parametrize("counts", [site_counts([]), still_open([["/a"]]), site_counts([["/a"]])])
def test_too_little_data_gives_none_and_never_nan(counts):
    analysis = ModelAnalysis(counts, SETTINGS)
    json.dumps(analysis.summary().model_dump(), allow_nan=False)
    assert analysis.model.log_loss is None
    assert not analysis.convergence.converged
    assert not any(s.name.endswith("log_loss") for f in families({"": analysis}) for s in f.samples)
    assert "nan" not in printed(analysis)


@pytest.mark.parametrize(("session_open", "next_page"), [(True, "/cart"), (False, "/ad")])
def test_a_user(shop, session_open, next_page):
    sessions = [["/search", "/product", "/product"], ["/search", "/product"]]
    bits = entropy(count_links(sessions))
    trail = [shop.state(page) for page in sessions[-1]]
    user = shop.user(
        UserCounts(1, 5, bits, count_users([sessions], shop.names), trail, session_open)
    )
    assert [(page.page, page.rank) for page in user.top_pages] == [
        ("/product", 0.6),
        ("/search", 0.4),
    ]
    assert user.transitions == 7
    assert user.typical_trail_probability == approx(2 ** (-5 * bits))
    assert not user.convergence.converged
    assert user.prediction.next[0].page == next_page


def test_a_user_on_a_page_that_the_model_has_not_seen(shop):
    user = shop.user(UserCounts(1, 1, None, count_users([[]], shop.names), [], True))
    assert user.prediction.next == user.top_pages == []
    assert user.typical_trail_probability is None


def test_metrics_pass_promtool(shop):
    scrape = generate_latest(SimpleNamespace(collect=lambda: families({"shop": shop})))
    subprocess.run([program("promtool"), "check", "metrics"], input=scrape, check=True)
    assert b'navtropy_model_clones{site="shop"} 2.0' in scrape
    assert b'navtropy_converged{site="shop"} 0.0' in scrape
    assert b'navtropy_goal_probability{goal="/cart",site="shop"} 0.333' in scrape
    assert b"/missing" not in scrape


def printed(analysis):
    console = Console(file=io.StringIO(), width=200)
    console.print(section(analysis))
    return console.file.getvalue()


def test_the_report_shows_pages_as_text(shop):
    assert "Visitors who reach /product from /search go on to /cart 3.0 times" in printed(shop)
    marked = ModelAnalysis(site_counts([["/[bold]", "/[/x]"], ["/[bold]"]]), ModelSettings())
    assert "/[bold]" in printed(marked)
