"""The cloned model as a deterministic first-order chain over more states (section 7)."""

import numpy as np
from scipy import sparse

from navtropy.arrays import Ids, Ints
from navtropy.markov.chain.entropy import entropy
from navtropy.markov.cloning.contexts import ContextTree
from navtropy.markov.cloning.pairs import Tally
from navtropy.markov.tables import UNKNOWN, Counts, Histories


class Automaton:
    """A state and a next page fix the next state. State 0 is `(outside)`.

    To be in the clone "d after a, c" it must have known, at c, that a came before. So it has a
    state for every beginning of a clone's history, whether or not that passed the test itself.
    """

    def __init__(self, tested: ContextTree, histories: Histories) -> None:
        earlier = [
            np.pad(tested.clones[:, back:], ((0, 0), (0, back)), constant_values=UNKNOWN)[
                tested.lengths > back + 1
            ]
            for back in range(tested.order)
        ]
        self.tree = ContextTree(tested.pages, np.unique(np.concatenate(earlier), axis=0))
        self.contexts = self.tree.contexts()
        self._histories = histories
        # Each transition belongs to one state: what a clone gains, its parent loses.
        self._followers = self._tally(self.tree.locate(histories.contexts))

    @property
    def pages(self) -> Ids:
        """ρ: the page of each state."""
        return self.contexts[:, 0]

    def step(self, states: Ints, pages: Ints | Ids) -> Ints:
        """The state that follows each of `states` when the visitor goes to each of `pages`."""
        return self.tree.locate(np.column_stack([pages, self.contexts[states]]))

    def counts(self) -> Counts:
        """Transitions between states, to which all the first-order mathematics applies."""
        tally, size = self._followers, len(self.tree)
        links = (tally.states, self.step(tally.states, tally.targets))
        return sparse.csr_array((tally.counts, links), (size, size))

    def entropy_saved(self) -> float:
        """By how much equation 12 falls from the pages to the states, on the same sessions."""
        before, after = (
            entropy(tally.matrix(self.tree.pages)) or 0.0
            for tally in (self._tally(self._histories.contexts[:, 0]), self._followers)
        )
        return before - after

    def _tally(self, states: Ints | Ids) -> Tally:
        seen = self._histories
        return Tally(states, seen.targets, seen.fitted + seen.held_out, len(self.tree))
