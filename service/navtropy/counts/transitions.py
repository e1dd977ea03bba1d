"""The stream that every site table folds: one record a transition, in event-time order."""

import numpy as np

from navtropy.clicks.marks import METHODS as METHODS

MAX_ORDER = 5

TRANSITION = np.dtype(
    [
        ("time", "i8"),  # The clock when it was counted; for an exit, when the session timed out.
        ("segment", "u8"),  # That of the session's first click.
        ("site", "i4"),  # Sites and pages are numbered by the `PageTable`.
        ("source", "i4"),
        ("target", "i4"),
        ("before", "i4", MAX_ORDER - 1),  # Pages before `source`, latest first, then (outside).
        ("session", "u4"),  # A hash: the same for all of one session's transitions.
        ("visitor", "u4"),  # A hash: the same for a user's sessions that start in the same 6 hours.
        ("user", "u4"),  # The low bits of the user's key, or 0 on an exit.
        ("step", "u2"),  # 0 on entry, 1 on leaving the first page, and so on up to 65,535.
        ("flags", "u2"),
    ],
    align=True,
)

FIRST_LINK = 1
"""This session had not gone from `source` to `target` before."""
INFERRED = 2
"""No click: the next link was followed from `target`, so the visitor must have gone back to it."""
UNTIMED = 4
"""For lifetime totals only: an exit forced by a limit or the end of input, or a very late click."""
CORRECTION = 8
"""For the lifetime link counts only: it mends what was counted before more was known.

Its `step` is the `Drop` under which the clicks that it takes back are counted instead.
"""
REMOVED = 16
"""A correction that takes this transition away."""
WHOLE_PAGE = 32
"""A correction that takes `target` out of all links, because it turned out to be no page."""

FAILURE = np.dtype(
    [
        ("time", "i8"),
        ("segment", "u8"),  # That of the user's open session, or else the request's own.
        ("site", "i4"),
        ("source", "i4"),  # The page that its Referer names, or the site's (outside).
        ("path", "i4"),  # An index into the paths that come with the records. It is not a page.
        ("visitor", "u4"),  # As in a transition.
        ("status", "u2"),  # 300 to 599, but not 304.
        ("method", "u1"),  # An index into `METHODS`.
        ("flags", "u1"),
    ],
    align=True,
)
"""A request that failed or was redirected. Those for assets and those of robots are left out."""

IN_VISIT = 1
"""The user had a session open."""
BACKGROUND = 2
"""A script, a frame or a prefetch asked for it, as far as the log shows."""
LOOP = 4
"""The fifth redirect in a row, within moments and with no page between them."""
