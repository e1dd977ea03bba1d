"""Whether two sets of users are two populations, or one that was cut in two.

Any walk over links keeps to a neighbourhood for a while, so even one population has users who look
different. But in one Markov chain, what is unexpected in a click, given the page it leaves, is
unrelated to the user's other clicks. In real groups the same users lean the same way each time.
"""

import numpy as np

from navtropy.arrays import Floats, Ints, Mask
from navtropy.markov.chain.flow import sums
from navtropy.markov.groups.views import owners
from navtropy.markov.tables import OUTSIDE_STATE, UserLinks

# Picking users by where they went biases both measures. These bars clear what that bias gave on
# simulated single populations.
_MIN_CORRELATION = 0.03
_ENOUGH_EXCESS = 0.5
_MIN_STANDARD_ERRORS = 3.0
_MIN_LOYALTY = 0.55
_STRICT_LOYALTY = 0.6
_AMPLE_LOYALTY = 0.88


def distinct(users: UserLinks, first: Mask, *, strict: bool) -> bool:
    """Whether the users marked in `first` are a different population from the others.

    A short visit can stay on one side by inertia alone. Only the `strict` test discounts that.
    """
    moves = (users.targets != OUTSIDE_STATE) & (users.targets != users.sources)
    user, counts = owners(users)[moves], users.counts[moves]
    states, ends = np.unique([users.sources[moves], users.targets[moves]], return_inverse=True)
    sources, targets = ends.reshape(2, -1)
    size, half, side = len(states), user % 2, first[user]
    clicks = np.maximum(np.bincount(user, counts), 1)

    # Groups that never meet also fit one chain, but nobody would call them one population.
    lean = _leans(user % 10, targets, side - first.mean(), size)
    balanced = lean / np.where(lean > 0, 1 - first.mean(), first.mean())
    loyalty = min(_loyalty(balanced[side]), _loyalty(-balanced[~side]))
    strict_bar = min(_STRICT_LOYALTY + 1 / clicks.mean(), _AMPLE_LOYALTY)
    if loyalty > (strict_bar if strict else _MIN_LOYALTY):
        return True

    lean = _leans(half, targets, side - side.mean(), size)
    rows = half * size + sources
    expected = sums(rows, counts * lean, 2 * size) / np.maximum(sums(rows, counts, 2 * size), 1)
    return _persistent(user, counts, lean - expected[rows], clicks)


def _leans(folds: Ints, pages: Ints, surplus: Floats, size: int) -> Floats:
    """How far each click's page belongs to the first side, going by the other folds' users."""
    cells = folds * size + pages
    views = np.bincount(pages)[pages] - np.bincount(cells)[cells]
    elsewhere = np.bincount(pages, surplus)[pages] - np.bincount(cells, surplus)[cells]
    return np.asarray(elsewhere / (views + 1))


def _loyalty(lean: Floats) -> float:
    """1 if every telling click is on the user's own side; 0 if half are."""
    return float(lean.sum() / max(np.abs(lean).sum(), 1e-9))


def _persistent(user: Ints, counts: Ints, surprise: Floats, clicks: Floats) -> bool:
    """Whether users' summed surprises vary more than sums of unrelated terms would."""
    unrelated = np.bincount(user, counts * surprise**2) / clicks
    excess = np.bincount(user, counts * surprise) ** 2 / clicks - unrelated
    needed = min(_MIN_CORRELATION * (clicks.mean() - 1), _ENOUGH_EXCESS) * unrelated.sum()
    return bool(excess.sum() > max(needed, _MIN_STANDARD_ERRORS * np.linalg.norm(excess), 1e-9))
