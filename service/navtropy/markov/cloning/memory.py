"""Which histories change where visitors go next: the cloning test of section 7, corrected.

A history is kept when some next page's share after it differs, by more than γ plus the Hoeffding
margin, from that page's share in the longest shorter history that was kept. Every length is tried,
whatever the one before found, since a,c,d,f against b,c,d,g shows nothing at order 2.
"""

import numpy as np

from navtropy.arrays import Floats, Ids, Ints, Mask
from navtropy.markov.chain.convergence import hoeffding_margin
from navtropy.markov.chain.flow import sums
from navtropy.markov.chain.smoothing import DISCOUNT, left_out
from navtropy.markov.cloning.pairs import Tally, pair_keys
from navtropy.markov.tables import OUTSIDE_STATE, UNKNOWN, Histories

RISK_PER_TEST = 0.05
STATE_BITS = 12
"""What a clone must save in all. Those that save less add many states and predict no better."""


def telling_contexts(histories: Histories, first_order: Tally, order: int, gamma: float) -> Ids:
    """The contexts that pass the test on the fitted sessions, as rows for a `ContextTree`."""
    contexts = histories.contexts[:, :order]
    (rows,) = np.nonzero(histories.fitted)
    nodes = states = contexts[rows, 0].astype(np.int64)
    known, found = first_order, [contexts[:0]]
    for depth in range(1, contexts.shape[1]):
        # Nothing comes before a session's start, and nothing can pass on too few visits.
        visits = sums(nodes, histories.fitted[rows], 0)
        usable = (gamma + hoeffding_margin(visits, RISK_PER_TEST) < 1)[nodes]
        usable &= (contexts[rows, depth - 1] != OUTSIDE_STATE) & (contexts[rows, depth] != UNKNOWN)
        rows, states = rows[usable], states[usable]
        if not len(rows):
            break
        keys, nodes = np.unique(
            pair_keys(nodes[usable], contexts[rows, depth]), return_inverse=True
        )
        example = np.empty(len(keys), np.int64)
        example[nodes] = np.arange(len(rows))
        candidates = Tally(nodes, histories.targets[rows], histories.fitted[rows], len(keys))
        passed = _differs(candidates, known, states[example], gamma)
        passed &= _bits_saved(candidates, known, states[example], passed) > STATE_BITS
        if passed.any():
            clones = contexts[rows[example[passed]]]
            clones[:, depth + 1 :] = UNKNOWN
            found.append(clones)
            numbers = len(known.totals) + np.cumsum(passed) - 1
            states = np.where(passed[nodes], numbers[nodes], states)
            known = _extended(known, candidates, passed, numbers)
    return np.concatenate(found)


def _differs(candidates: Tally, known: Tally, parents: Ints, gamma: float) -> Mask:
    bar = gamma + hoeffding_margin(candidates.totals, RISK_PER_TEST)
    passed = np.zeros(len(parents), bool)

    shares = candidates.shares()
    high = shares > bar[candidates.states]
    nodes, targets = candidates.states[high], candidates.targets[high]
    passed[nodes[shares[high] - known.share(parents[nodes], targets) > bar[nodes]]] = True

    nodes, links = _links_above(known, parents, bar)
    fall = known.shares()[links] - candidates.share(nodes, known.targets[links])
    passed[nodes[fall > bar[nodes]]] = True
    return passed


def _links_above(known: Tally, parents: Ints, bar: Floats) -> tuple[Ints, Ints]:
    """Each candidate with each of its parent's links that is common enough to fall by `bar`."""
    places = 2 * known.states - known.shares()  # Sorts by state, then by falling share.
    order = np.argsort(places)
    starts = known.offsets[parents]
    lengths = np.searchsorted(places[order], 2 * parents - np.minimum(bar, 1)) - starts
    nodes = np.repeat(np.arange(len(parents)), lengths)
    within = np.arange(len(nodes)) - (np.cumsum(lengths) - lengths)[nodes]
    return nodes, order[starts[nodes] + within]


def _bits_saved(candidates: Tally, known: Tally, parents: Ints, chosen: Mask) -> Floats:
    """Over all of a candidate's visits, scoring each with that visit left out of the counts."""
    links = chosen[candidates.states]
    nodes, counts = candidates.states[links], candidates.counts[links]
    in_parent = known.count(parents[nodes], candidates.targets[links])
    usual = (in_parent - DISCOUNT) / known.totals[parents[nodes]]
    own = left_out(counts, candidates.totals[nodes], candidates.kinds[nodes], usual)
    return sums(nodes, counts * np.log2(own / usual), len(parents))


def _extended(known: Tally, candidates: Tally, passed: Mask, numbers: Ints) -> Tally:
    new = passed[candidates.states]
    return Tally(
        np.concatenate([known.states, numbers[candidates.states[new]]]),
        np.concatenate([known.targets, candidates.targets[new]]),
        np.concatenate([known.counts, candidates.counts[new]]),
        int(numbers[-1]) + 1,
    )
