"""The latest steps from page to page, one by one, so that any two sets of them can be compared."""

import numpy as np

from navtropy.arrays import Ids, Record, Records, joined
from navtropy.counts.transitions import CORRECTION, FIRST_LINK, INFERRED, UNTIMED
from navtropy.native.kernels import kernel
from navtropy.state.part import Part, Parts
from navtropy.times import SECOND

STEP = np.dtype(
    [
        ("time", "i8"),
        ("segment", "u8"),
        ("source", "i4"),
        ("target", "i4"),
        ("wait", "u2"),  # Seconds on `source`, or 0 if that is not known.
        ("number", "u1"),  # As `step` in a transition.
        ("inferred", "?"),
    ]
)
"""It names no user or session, so an erasure has nothing to remove here."""

MAX_STEP = 40
"""Later steps are left out, so that a crawler's one long session counts for little."""
CHUNK = 1 << 14
_LATEST = np.dtype([("time", "i8"), ("session", "u4")], align=True)
_SLOTS = 1 << 17


class StepLog:
    """A link counts once in a session. Exits and reloads are left out."""

    def __init__(self, limit: int, fields: list[str]) -> None:
        """It keeps at least `limit` steps, and less than two chunks more."""
        self._limit = limit
        self.fields = fields
        """The labels of the fields in its segments."""
        self.complete_from: int | None = None
        """Steps before this time may be missing. None if no step was ever added."""
        self._chunks: dict[int, Part] = {}
        self._open, self._size = np.zeros(CHUNK, STEP), 0
        self._latest = np.zeros(_SLOTS, _LATEST)

    def add(self, transitions: Records) -> None:
        while self._limit and len(transitions):
            used, self._size = _append(transitions, self._latest, self._open, self._size)
            transitions = transitions[used:]
            if self.complete_from is None and self._size:
                self.complete_from = int(self._open["time"][0])
            if self._size == CHUNK:
                self._seal()

    def chunks(self) -> list[Records]:
        """Oldest first. They never change, so another thread may read them."""
        return [*(part.arrays["steps"] for part in self._chunks.values()), self._open[: self._size]]

    def rewind(self, clock: int) -> None:
        """Forget the steps after a time, because wrong times had moved the clock."""
        steps = joined(self.chunks())
        steps, self._chunks = steps.compress(steps["time"] <= clock), {}
        if not len(steps):
            self.complete_from = None
        for start in range(0, len(steps) + 1, CHUNK):
            self._reopen(steps[start : start + CHUNK])
            if self._size == CHUNK:
                self._seal()

    def renumber(self, pages: Ids) -> None:
        def renumbered(steps: Records) -> Records:
            steps = joined([steps])
            steps["source"], steps["target"] = pages[steps["source"]], pages[steps["target"]]
            return steps

        for number, part in self._chunks.items():
            self._chunks[number] = Part({"steps": renumbered(part.arrays["steps"])})
        self._reopen(renumbered(self._open[: self._size]))

    def save(self) -> Parts:
        meta = {"complete_from": self.complete_from, "chunks": list(self._chunks)}
        sealed = {str(number): part for number, part in self._chunks.items()}
        return sealed | {"open": Part({"steps": self._open[: self._size]}, meta)}

    def restore(self, parts: Parts) -> None:
        last = parts["open"]
        self.complete_from = last.meta["complete_from"]
        self._chunks = {number: parts[str(number)] for number in last.meta["chunks"]}
        self._reopen(last.arrays["steps"])

    def _seal(self) -> None:
        self._chunks[next(reversed(self._chunks), 0) + 1] = Part({"steps": self._open})
        self._open, self._size = np.zeros(CHUNK, STEP), 0
        while (len(self._chunks) - 1) * CHUNK >= self._limit:
            oldest = self._chunks.pop(next(iter(self._chunks)))
            self.complete_from = int(oldest.arrays["steps"]["time"][-1]) + 1

    def _reopen(self, steps: Records) -> None:
        self._open, self._size = np.zeros(CHUNK, STEP), len(steps)
        self._open[: self._size] = steps


@kernel
def _append(transitions: Records, latest: Records, steps: Records, size: int) -> tuple[int, int]:
    """Until `steps` is full. Returns how many transitions were used, and the new size."""
    for used in range(len(transitions)):
        if size == len(steps):
            return used, size
        transition = transitions[used]
        flags = transition["flags"]
        is_exit, is_reload = transition["user"] == 0, transition["source"] == transition["target"]
        if is_exit or is_reload or flags & (UNTIMED | CORRECTION):
            continue
        wait = _seconds_since_latest(transition, latest[transition["session"] % len(latest)])
        if flags & FIRST_LINK and transition["step"] <= MAX_STEP:
            step = steps[size]
            step["time"], step["segment"] = transition["time"], transition["segment"]
            step["source"], step["target"] = transition["source"], transition["target"]
            step["wait"], step["number"] = wait, transition["step"]
            step["inferred"] = flags & INFERRED != 0
            size += 1
    return len(transitions), size


@kernel
def _seconds_since_latest(transition: Record, latest: Record) -> int:
    """Sessions share slots, and the slots are not saved, so the answer is sometimes unknown."""
    known = latest["session"] == transition["session"] and transition["step"] > 0
    wait = transition["time"] // SECOND - latest["time"] // SECOND if known else 0
    latest["session"], latest["time"] = transition["session"], transition["time"]
    return int(min(max(wait, 0), 0xFFFF))
