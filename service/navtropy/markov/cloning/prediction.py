"""The next page after a history, and what each clone changes about it (section 7)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from navtropy.arrays import Floats, Ids
from navtropy.markov.chain.flow import link_sources, ratio, sums
from navtropy.markov.chain.rank import highest
from navtropy.markov.cloning.clones import Clones
from navtropy.markov.cloning.pairs import Tally
from navtropy.markov.tables import Counts


class Forecast(NamedTuple):
    remembered: int
    """How many pages at the end of the history were used."""
    evidence: float
    """How many transitions were counted after those pages."""
    targets: Ids
    probabilities: Floats


class Contrast(NamedTuple):
    """The link that a clone makes most likelier than its parent does."""

    clone: int
    target: int
    share: float
    usual_share: float
    bits: float
    """The clone's visits times its divergence from its parent: what it saves in all."""


def predict(counts: Counts, clones: Clones | None, history: Sequence[int]) -> Forecast:
    """`history` is oldest first. A clone leans on its parent in as far as its counts are thin."""
    row = slice(*counts.indptr[history[-1] : history[-1] + 2])
    targets, seen = counts.indices[row], counts.data[row]
    shares = ratio(seen, seen.sum())
    if clones is not None:
        (state,) = clones.tree.locate(np.array([history[::-1]], np.int32))
        if (clone := state - clones.tree.pages) >= 0:
            shares = clones.refine(np.full(len(targets), state), targets, shares)
            length, evidence = clones.tree.lengths[clone], clones.followers.totals[clone]
            return Forecast(int(length), float(evidence), targets, shares)
    return Forecast(1, float(seen.sum()), targets, shares)


def contrasts(counts: Counts, clones: Clones) -> list[Contrast]:
    """One for each clone, the most telling first."""
    own, pages = clones.followers, clones.tree.pages
    links = Tally(link_sources(counts), counts.indices, counts.data, pages)
    parents, shares = clones.parents[own.states], own.shares()
    usual = np.empty(len(shares))
    for tally, first, chosen in ((links, 0, parents < pages), (own, pages, parents >= pages)):
        usual[chosen] = tally.share(parents[chosen] - first, own.targets[chosen])
    gains = own.counts * np.log2(shares / np.where(usual > 0, usual, shares))
    bits = sums(own.states, gains, len(own.totals))
    by_gain = np.lexsort((-gains, own.states))
    return [
        Contrast(clone, int(own.targets[link]), shares[link], usual[link], bits[clone])
        for clone in highest(bits, len(bits))
        for link in [by_gain[own.offsets[clone]]]
    ]
