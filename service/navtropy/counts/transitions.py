"""The stream that every site table folds: one record a transition, in event-time order."""

import numpy as np

MAX_ORDER = 5

TRANSITION = np.dtype(
    [
        ("time", "i8"),  # The clock when it was counted; for an exit, when the session timed out.
        ("site", "i4"),  # Sites and pages are numbered by `Pages`.
        ("source", "i4"),
        ("target", "i4"),
        ("before", "i4", MAX_ORDER - 1),  # Pages before `source`, latest first, then (outside).
        ("session", "u4"),  # A hash: the same for all of one session's transitions.
        ("step", "u2"),  # 0 on entry, 1 on leaving the first page, and so on up to 65,535.
        ("flags", "u2"),
    ],
    align=True,
)

FIRST_LINK = 1
"""This session had not gone from `source` to `target` before."""
UNTIMED = 4
"""For lifetime totals only: an exit forced by a limit or the end of input, or a very late click."""
