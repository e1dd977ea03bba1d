"""Sections: pages that the same groups of users frequent.

A page's row of the URL × user matrix is summed by group, so that a page seen by a single user
still has something in common with the rest of its section.
"""

from collections import Counter

import numpy as np

from navtropy.arrays import Floats, Ints, Mask

_FREQUENT = 0.3
_ROUNDS = 15
_STRAYS = 0.1


def find_sections(viewers: Floats, members: Floats) -> Ints:
    """A label for each row of a pages × groups table of viewers; -1 for pages with none.

    `members` has the size of each group.
    """
    seen = viewers.any(axis=1)
    # Most pages are rare, and so share their row with many others.
    rows, inverse, repeats = np.unique(
        viewers[seen], axis=0, return_inverse=True, return_counts=True
    )
    exposure = members / members.sum()
    audiences = _audiences(rows, repeats, exposure)
    shapes = audiences * exposure
    shapes = (1 - _STRAYS) * shapes / shapes.sum(axis=1, keepdims=True) + _STRAYS * exposure
    sizes, shared = np.ones(len(shapes)), audiences.sum(axis=1) > 1
    for _ in range(_ROUNDS):
        scores = rows @ np.log(shapes).T + np.log(sizes)
        chances = np.exp(scores - scores.max(axis=1, keepdims=True))
        chances *= (repeats / chances.sum(axis=1))[:, None]
        sizes = chances.sum(axis=0) + 1e-9
        # Strays make rare pages look shared, and a shared section would go on to swallow them all.
        sizes[shared] = np.minimum(sizes[shared], sizes[~shared].mean() / 4)
        # Inside and outside its audience, a section draws on each group in proportion.
        drawn = chances.T @ rows + exposure
        shapes = _spread(drawn, audiences, exposure) + _spread(drawn, ~audiences, exposure)
        shapes /= shapes.sum(axis=1, keepdims=True)
    labels = np.full(len(viewers), -1)
    labels[seen] = np.unique(scores.argmax(axis=1), return_inverse=True)[1][inverse]
    return labels


def frequented(viewers: Floats, exposure: Floats) -> Mask:
    """For each row, the groups that view it at a rate near that of its keenest group."""
    rates = viewers / exposure
    return np.asarray(rates >= _FREQUENT * rates.max(axis=-1, keepdims=True))


def _audiences(rows: Floats, repeats: Ints, exposure: Floats) -> Mask:
    """Each group alone, all together, and any other set that many well-viewed pages have."""
    groups = len(exposure)
    known = rows.sum(axis=1) >= 3 / exposure.min()
    found: Counter[tuple[bool, ...]] = Counter()
    for audience, count in zip(frequented(rows[known], exposure), repeats[known], strict=True):
        found[tuple(audience)] += count
    enough = max(3, found.total() / (3 * groups))
    usual = [audience for audience, count in found.items() if count >= enough]
    return np.unique(np.array([*np.eye(groups), np.ones(groups), *usual], bool), axis=0)


def _spread(drawn: Floats, side: Mask, exposure: Floats) -> Floats:
    total = (drawn * side).sum(axis=1, keepdims=True)
    return np.asarray(side * exposure * total / np.maximum(side @ exposure, 1e-12)[:, None])
