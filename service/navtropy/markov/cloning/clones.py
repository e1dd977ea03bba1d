"""Algorithm 1e of Levene and Loizou: give a page one state for each history that matters.

Clones are chosen on four sessions in five, and kept only if they clearly predict the fifth better.
"""

from dataclasses import dataclass

import numpy as np

from navtropy.arrays import Floats, Ids, Ints
from navtropy.markov.chain.entropy import surprisal
from navtropy.markov.chain.flow import sums
from navtropy.markov.chain.smoothing import discounted, popularity
from navtropy.markov.cloning.contexts import ContextTree
from navtropy.markov.cloning.memory import telling_contexts
from navtropy.markov.cloning.pairs import Tally
from navtropy.markov.tables import Histories

CLEAR_GAIN = 3.0
"""Standard errors by which the clones must beat first order."""


class Clones:
    """A context tree, with what followed each clone's history."""

    def __init__(self, tree: ContextTree, states: Ints, targets: Ids, counts: Ints) -> None:
        self.tree, self.parents = tree, tree.parents()
        parts = []
        for _ in range(tree.order):
            cloned = states >= tree.pages
            clones, targets, counts = states[cloned] - tree.pages, targets[cloned], counts[cloned]
            parts.append((clones, targets, counts))
            states = self.parents[clones]
        clones, targets, counts = map(np.concatenate, zip(*parts, strict=True))
        self.followers = Tally(clones, targets, counts, len(tree.clones))
        """By clone. A history also counts for each shorter clone that it ends with."""

    def refine(self, states: Ints, targets: Ints | Ids, first_order: Floats) -> Floats:
        """The probability of each step from its state, given its probability from the page."""
        cloned = states >= self.tree.pages
        if not cloned.any():
            return first_order
        clones, targets, tally = states[cloned] - self.tree.pages, targets[cloned], self.followers
        fallback = self.refine(self.parents[clones], targets, first_order[cloned])
        refined = first_order.copy()
        refined[cloned] = discounted(
            tally.count(clones, targets), tally.totals[clones], tally.kinds[clones], fallback
        )
        return refined


@dataclass(frozen=True)
class Cloning:
    clones: Clones | None
    """With the counts of all sessions. None when first order is as good."""
    log_loss: float | None
    """Bits per held-out transition."""
    first_order_log_loss: float | None
    log_loss_error: float | None = None
    """The standard error of either, which comes from the draw of the held-out sessions."""


def clone(histories: Histories, pages: int, order: int, gamma: float) -> Cloning:
    (held,) = np.nonzero(histories.held_out)
    if not len(held) or not histories.fitted.any():
        return Cloning(None, None, None)
    targets, weights = histories.targets[held], histories.held_out[held]
    links = Tally(histories.contexts[:, 0], histories.targets, histories.fitted, pages)
    plain = _first_order(links, histories.contexts[held, 0], targets)
    plain_loss = float(surprisal(plain) @ weights / weights.sum())
    loss_error = float(np.sqrt((surprisal(plain) - plain_loss) ** 2 @ weights) / weights.sum())

    contexts = telling_contexts(histories, links, order, gamma)
    if len(contexts):
        tree = ContextTree(pages, contexts)
        states = tree.locate(histories.contexts)
        fitted = Clones(tree, states, histories.targets, histories.fitted)
        gains = surprisal(plain) - surprisal(fitted.refine(states[held], targets, plain))
        gain = float(gains @ weights / weights.sum())
        # The spread is taken about 0, the gain under test, so that a few equal gains do not pass.
        error = np.sqrt(gains**2 @ weights) / weights.sum()
        if gain > CLEAR_GAIN * error:
            clones = Clones(tree, states, histories.targets, histories.fitted + histories.held_out)
            return Cloning(clones, plain_loss - gain, plain_loss, loss_error)
    return Cloning(None, plain_loss, plain_loss, loss_error)


def _first_order(links: Tally, sources: Ids, targets: Ids) -> Floats:
    views = sums(links.targets, links.counts, len(links.totals))
    fallback = popularity(views)[targets]
    counts = links.count(sources, targets)
    return discounted(counts, links.totals[sources], links.kinds[sources], fallback)
