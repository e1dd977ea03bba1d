"""Every step of every session, kept in memory for the exports that list them."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from navtropy.arrays import Ids, Ints, Mask, Records
from navtropy.counts.transitions import CORRECTION, INFERRED, REMOVED, TRANSITION, WHOLE_PAGE
from navtropy.sessions.counting import visitor_of

_KEPT = ("time", "session", "visitor", "user", "source", "target", "step", "flags")
_TRANSITION = np.dtype([(name, TRANSITION[name]) for name in _KEPT])
STEP = np.dtype(
    [("session", "i8"), ("user", "u8"), ("time", "i8"), ("page", "i4"), ("inferred", "?")]
)


class SessionRecorder:
    def __init__(self) -> None:
        self._batches = [np.zeros(0, _TRANSITION)]

    def add(self, transitions: Records) -> None:
        self._batches.append(transitions[list(_KEPT)].astype(_TRANSITION))

    def steps(self, outside: Ids, users: Collection[int] = ()) -> Records:
        """`STEP` records by session, numbered in order of their start.

        `outside` are the pages where sessions end, and `users` all users' keys, if they are wanted.
        """
        rows = np.concatenate(self._batches)
        is_correction = rows["flags"] & CORRECTION != 0
        kept = ~is_correction & ~np.isin(rows["target"], outside)
        # Sorting by the two hashes keeps each session's steps together and in order.
        sessions = rows["session"].astype(np.uint64) << np.uint64(32) | rows["visitor"]
        order = np.flatnonzero(kept)
        order = order[np.argsort(sessions[order], kind="stable")]
        if is_correction.any():
            order = order[~_taken_back(rows, order)]

        rows, sessions = rows[order], sessions[order]
        same_session = np.append(False, sessions[1:] == sessions[:-1])[: len(rows)]
        is_return = rows["flags"] & INFERRED != 0
        # Once a script's call is gone, so is the need to return from it.
        needed = ~(is_return & same_session & (rows["target"] == np.roll(rows["target"], 1)))
        rows, order, firsts = rows[needed], order[needed], ~same_session[needed]

        steps, places = np.zeros(len(rows), STEP), np.cumsum(firsts) - 1
        steps["session"] = np.argsort(np.argsort(order[firsts]))[places]
        steps["time"], steps["page"] = rows["time"], rows["target"]
        steps["inferred"] = is_return[needed]
        if users:  # A cookie may rename a user during a session, and the last name holds.
            lasts = rows[np.roll(firsts, -1)]
            steps["user"] = _whole_keys(lasts, rows["time"][firsts], users)[places]
        return steps[np.argsort(steps["session"], kind="stable")]


def _taken_back(rows: Records, order: Ints) -> Mask:
    """Which of the rows in `order` a later correction removes."""
    places = np.flatnonzero(rows["flags"] & CORRECTION)
    corrections, steps = rows[places], rows[order]
    gone = np.zeros(len(order), np.bool_)
    is_page = corrections["flags"] & WHOLE_PAGE != 0
    is_robot = (corrections["flags"] & REMOVED != 0) & (corrections["user"] != 0)
    for column, chosen in (("target", is_page), ("user", is_robot)):
        latest = dict(zip(corrections[column][chosen].tolist(), places[chosen], strict=True))
        found = np.flatnonzero(np.isin(steps[column], list(latest)))
        gone[found] |= order[found] < [latest[value] for value in steps[column][found].tolist()]

    # Returns that never happened: so many of the earliest on each link.
    wrong = corrections[
        (corrections["flags"] & (REMOVED | INFERRED) == REMOVED | INFERRED) & ~is_robot
    ]
    left = Counter(wrong[["source", "target"]].tolist())
    returns = np.flatnonzero((steps["flags"] & INFERRED != 0) & ~gone) if left else order[:0]
    returns = returns[np.argsort(order[returns])]
    for place, link in zip(returns, steps[["source", "target"]][returns].tolist(), strict=True):
        gone[place], left[link] = left[link] > 0, left[link] - 1
    return gone


def _whole_keys(rows: Records, starts: Ints, users: Collection[int]) -> Records:
    """A transition has only half of its user's key. Its `visitor` tells those that share one."""
    keys = np.fromiter(users, np.uint64, len(users))
    keys = keys[np.argsort(keys.astype(np.uint32))]
    first, end = (
        np.searchsorted(keys.astype(np.uint32), rows["user"], side) for side in ("left", "right")
    )
    found = keys.take(first, mode="clip")
    for row in np.flatnonzero(end - first > 1):
        for key in keys[first[row] : end[row]]:
            if visitor_of(key, starts[row]) == rows["visitor"][row]:
                found[row] = key
    return found
