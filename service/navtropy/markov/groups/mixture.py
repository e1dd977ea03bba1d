"""Groups as distributions over pages, which place any user from their sparse profile."""

import numpy as np
from scipy import sparse

from navtropy.arrays import Floats, Ints
from navtropy.markov.groups.similarity import membership

_TELLING_RATIO = 2.0


class Mixture:
    """A multinomial for each label, held as its lift over the whole site on each page."""

    def __init__(self, profiles: sparse.csr_array, labels: Ints) -> None:
        members = membership(labels)
        self._profiles, self._labels = profiles, labels
        self.weights: Floats = (members @ profiles).toarray()
        """Groups × pages: the sum of the members' profiles."""
        self._sizes = members.sum(axis=1)
        self._shares = self.weights.sum(axis=1, keepdims=True) / self.weights.sum()

    def assign(self, profiles: sparse.csr_array) -> Ints:
        """The group of each row, or -1 where none is likelier than all the others together.

        Nor has a user a group who saw only pages that every group uses, such as the home page.
        """
        lifts = self._log_lifts(self.weights)
        scores = profiles @ lifts.T + np.log(self._sizes)
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        telling = profiles @ (np.ptp(lifts, axis=0) > np.log(_TELLING_RATIO)) > 0
        return np.where(telling & (odds.sum(axis=1) < 2), odds.argmax(axis=1), -1)

    def reassign(self, smallest: int) -> Ints:
        """The best group of each member, among those of at least `smallest` members."""
        return np.asarray(np.where(self._sizes < smallest, -np.inf, self._scores()).argmax(axis=1))

    def gain(self) -> float:
        """How much better than one population the groups explain a member, in nats."""
        return float(np.logaddexp.reduce(self._scores(), axis=1).mean() - np.log(self._sizes.sum()))

    def _scores(self) -> Floats:
        """Members × groups. Own views are left out, or a rare page would hold its viewer still."""
        profiles = self._profiles
        others = self.weights[:, profiles.indices]
        own = np.repeat(self._labels, np.diff(profiles.indptr))
        others[own, np.arange(len(own))] -= profiles.data
        lifts = self._log_lifts(others) * profiles.data
        scores = np.add.reduceat(lifts, profiles.indptr[:-1], axis=1).T
        return np.asarray(scores + np.log(self._sizes))

    def _log_lifts(self, weights: Floats) -> Floats:
        total = weights.sum(axis=0)
        # A rare page says little, and even a popular one is seen by strays from every group.
        prior = 2 + 0.05 * total
        return np.asarray(np.log((weights / self._shares + prior) / (total + prior)))
