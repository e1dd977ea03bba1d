"""Where the kernel writes what it has found."""

from typing import NamedTuple

import numpy as np

from navtropy.arrays import Ints, Keys, Record, Records
from navtropy.clicks.marks import HAS_SENDER
from navtropy.native.kernels import kernel

FAILED, LEARNED, ROBOT, GUESSED_RETURN, PATHS_SEEN, ORIGIN_ONLY = range(6)
NOTE = np.dtype(
    [
        ("kind", "u1"),
        ("detail", "u1"),  # A `Drop`, or a failure's flags.
        ("row", "i4"),  # The one that led to it.
        ("place", "i4"),  # How many clicks come before it.
        ("number", "u4"),  # A failure's visitor, or how many clicks a robot has had counted.
        ("page", "u8"),  # The key of the page that the client was on, or came from.
        ("segment", "u8"),
    ],
    align=True,
)
"""Something rarer than a click, which Python sees to."""

CURSOR = np.dtype([("clock", "i8"), ("timeout", "i8"), ("clicks", "i8"), ("notes", "i8")])
MOST_PER_ROW = 4


class Output(NamedTuple):
    cursor: Records
    clicks: Records
    """Their `page` is that of the row which led to them, and is right only as to the site."""
    keys: Keys
    """The page of each click."""
    notes: Records
    drops: Records
    """For each row, the `Drop` that it was given here."""
    doubts: Records
    """For each row, whether it may yet become a click, so that its page's name must be kept."""
    restored: Ints
    """By `Drop`, how many requests turned out to be clicks after all."""


@kernel
def add_click(out: Output, row: Record, key: np.uint64, marks: int) -> Record:
    cursor = out.cursor[0]
    out.clicks[cursor["clicks"]], out.keys[cursor["clicks"]] = row, key
    click = out.clicks[cursor["clicks"]]
    click["marks"], click["drop"] = marks | row["marks"] & HAS_SENDER, 0
    cursor["clicks"] += 1
    return click


@kernel
def add_note(out: Output, kind: int, row: int, page: np.uint64, detail: int) -> Record:
    cursor = out.cursor[0]
    note = out.notes[cursor["notes"]]
    cursor["notes"] += 1
    note["kind"], note["row"], note["place"] = kind, row, cursor["clicks"]
    note["page"], note["detail"] = page, detail
    return note
