from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from navtropy import Chain
from navtropy.analysis.model import ModelAnalysis
from navtropy.config.model import ModelSettings
from navtropy.markov.chain.entropy import entropy
from navtropy.markov.tables import UNKNOWN
from tests.support.chains import Remembering, random_site
from tests.support.sequences import M1, draw_sessions, site_counts


def chain_of(settings=None, **sessions):
    listed = [list(pages) for pages, count in sessions.items() for _ in range(count)]
    return Chain.from_sessions(listed, **settings or {})


def histories(chain):
    return {"".join([*clone.after, clone.page]) for clone in chain.clones(100)}


def test_thin_evidence():
    assert chain_of(AKX=1, BKY=1).model.clones == 0
    chain = chain_of(AKX=200, BKY=200)
    assert histories(chain) == {"AK", "BK"}
    assert (chain.entropy, chain.model.entropy, chain.model.order) == (0.5, 0.25, 2)
    assert chain.model.log_loss < chain.model.first_order_log_loss


def test_false_memory():
    chain = chain_of(AKX=4_500, AKY=4_500, BKX=500, BKY=500)
    assert (chain.model.clones, chain.model.order, chain.automaton) == (0, 1, None)
    assert chain.model.entropy == chain.entropy
    assert chain.model.log_loss == chain.model.first_order_log_loss


def test_memory_that_skips_an_order():
    assert chain_of({"order": 2}, acdf=200, bcdg=200).model.clones == 0
    chain = chain_of(acdf=200, bcdg=200)
    assert histories(chain) == {"acd", "bcd"}
    assert chain.model.clones == 4  # c is cloned too, to carry the memory to d.
    assert chain.predict(list("bcd")).next[0].page == "g"


def test_order_five():
    assert histories(chain_of({"order": 5}, acdefx=200, bcdefy=200)) == {"acdef", "bcdef"}


def test_gamma_sets_how_much_difference_it_takes():
    sessions = {"AKX": 6_000, "AKY": 4_000, "BKX": 4_000, "BKY": 6_000}
    assert chain_of({"gamma": 0.05}, **sessions).model.clones == 2
    assert chain_of({"gamma": 0.12}, **sessions).model.clones == 0


def test_a_link_that_a_history_never_takes_is_noticed():
    others = {f"BK{page}": 20 for page in "abcdefghijklmnopqrst"}
    assert "BK" in histories(chain_of({"gamma": 0.1}, AKX=400, **others))


@pytest.mark.parametrize("site", [M1, random_site(40, 8), random_site(500, 100, skew=0)])
def test_memoryless_traffic_gets_no_clones(site):
    chains = [Chain.from_sessions(draw_sessions(site, 10_000, seed)) for seed in range(20)]
    assert sum(chain.model.clones == 0 for chain in chains) >= 19


@pytest.fixture(scope="module", params=[2, 3])
def planted(request):
    site = Remembering(request.param)
    sessions = site.page_sessions(draw_sessions(site.matrix, 200_000))
    return site, sessions, Chain.from_sessions(sessions)


def test_planted_memory_is_found(planted):
    site, _, chain = planted
    assert histories(chain) >= {"".join(f"/{page}" for page in rule) for rule in site.rules}
    assert chain.model.entropy == approx(site.entropy, rel=0.01)
    assert chain.entropy != approx(site.entropy, rel=0.01)
    for rule, row in site.rules.items():
        forecast = chain.predict([f"/{page}" for page in rule], limit=100).next
        assert sum(page.probability for page in forecast) == approx(1)
        assert forecast[0].page == f"/{row.argmax()}"
        assert forecast[0].probability == approx(row.max(), abs=0.05)


def test_walking_the_automaton_gives_its_counts(planted):
    _, sessions, chain = planted
    automaton, size = chain.automaton, len(chain.names)
    table = automaton.step(*np.divmod(np.arange(chain.model.states * size), size)).reshape(-1, size)
    assert (automaton.pages[table] == np.arange(size)).all()
    walked, state, table = Counter(), 0, table.tolist()
    for session in sessions:
        for page in [*map(chain.state, session), 0]:
            walked[state, table[state][page]] += 1
            state = table[state][page]
    assert dict(automaton.counts().todok().items()) == walked
    assert entropy(automaton.counts()) == approx(chain.model.entropy)


def test_prediction_uses_what_it_knows_of_a_history():
    chain = chain_of(AKX=300, BKY=100)
    assert chain.predict(list("BK")).context == ["B", "K"]
    assert chain.predict(list("BK")).evidence == 100
    for history in (["K"], ["B", "never seen", "K"], ["X", "K"]):
        assert [(n.page, n.probability) for n in chain.predict(history).next] == [
            ("X", 0.75),
            ("Y", 0.25),
        ]
    assert chain.predict([]).next[0].page == "A"


def test_clones_in_plain_words():
    sentences = {clone.sentence for clone in chain_of(AKX=200, BK=200, KY=400).clones()}
    assert sentences == {
        "Visitors who reach K from A go on to X 4.0 times as often as usual (100% against 25%).",
        "Visitors who reach K from B leave the site 4.0 times as often as usual"
        " (100% against 25%).",
        "Visitors who enter the site at K go on to Y 2.0 times as often as usual"
        " (100% against 50%).",
    }


def test_sampled_histories_with_unknown_ends():
    sessions = [list("AKX"), list("BKY"), list("CKZ")] * 300
    whole = site_counts(sessions * 10)
    sample = site_counts(sessions).histories
    sample.contexts[:, 2] = UNKNOWN
    sample.contexts[sample.contexts[:, 1] == whole.states["C"], 1] = UNKNOWN
    chain = ModelAnalysis(replace(whole, histories=sample), ModelSettings())
    assert histories(chain) == {"AK", "BK"}
    assert chain.model.entropy == approx(chain.entropy / 2)
