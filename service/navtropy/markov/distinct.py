"""Whether two sets of users are two populations, or one that was cut in two.

Any walk over links keeps to a neighbourhood for a while, so even one population has users who look
different. But in one Markov chain, what is unexpected in a click, given the page it leaves, is
unrelated to the user's other clicks. In real groups the same users lean the same way each time.
"""

import numpy as np

from navtropy.arrays import Floats, Ints, Mask
from navtropy.markov.flow import sums
from navtropy.markov.tables import OUTSIDE_STATE, UserLinks
from navtropy.markov.views import owners

_FOLDS = 5
_MIN_EXCESS = 0.5
_MIN_STANDARD_ERRORS = 3.0
_MIN_LOYALTY = 0.75


def distinct(users: UserLinks, first: Mask) -> bool:
    """Whether the users marked in `first` are a different population from the others."""
    moves = (users.targets != OUTSIDE_STATE) & (users.targets != users.sources)
    user, counts = owners(users)[moves], users.counts[moves]
    states, ends = np.unique([users.sources[moves], users.targets[moves]], return_inverse=True)
    sources, targets = ends.reshape(2, -1)
    fold = user % _FOLDS
    leans = _leans(fold, targets, first[user], len(states))
    lean = leans[fold, targets]

    # Groups that never meet also fit one chain, but nobody would call them one population.
    if min(_loyalty(lean[first[user]]), _loyalty(-lean[~first[user]])) > _MIN_LOYALTY:
        return True

    departures = np.maximum(sums(sources, counts, len(states)), 1)
    expected = np.array([sums(sources, counts * row[targets], len(states)) for row in leans])
    return _persistent(user, counts, lean - expected[fold, sources] / departures[sources])


def _leans(fold: Ints, pages: Ints, first: Mask, size: int) -> Floats:
    """Folds × pages: how far a page belongs to the first side, as the other folds' users show."""
    cells = fold * size + pages
    views = np.bincount(cells, minlength=_FOLDS * size).reshape(_FOLDS, size)
    surplus = sums(cells, first - first.mean(), _FOLDS * size).reshape(_FOLDS, size)
    return np.asarray((surplus.sum(axis=0) - surplus) / (views.sum(axis=0) - views + 1))


def _loyalty(lean: Floats) -> float:
    """1 if every click is on a page of the user's own side; 0 if half are."""
    return float(np.sign(lean).sum() / max(np.count_nonzero(lean), 1))


def _persistent(user: Ints, counts: Ints, surprise: Floats) -> bool:
    """Whether users' summed surprises vary more than sums of unrelated terms would."""
    clicks = np.maximum(np.bincount(user, counts), 1)
    unrelated = np.bincount(user, counts * surprise**2) / clicks
    excess = np.bincount(user, counts * surprise) ** 2 / clicks - unrelated
    large = excess.sum() > _MIN_EXCESS * unrelated.sum()
    return bool(large and excess.sum() > _MIN_STANDARD_ERRORS * np.linalg.norm(excess))
