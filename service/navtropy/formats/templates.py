"""Lines that follow a template of fixed text and variables, as web servers write them."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from navtropy.arrays import Ids, Ints, Mask
from navtropy.formats.fields import Field, Meaning
from navtropy.formats.spans import FIELDS, UNRANKED, Kind, Spans, erase, is_value, store
from navtropy.native.kernels import kernel
from navtropy.native.texts import (
    BACKSLASH,
    COLON,
    COMMA,
    DASH,
    QUOTE,
    SPACE,
    Bytes,
    as_array,
    seek,
    wide,
)


class Shape(IntEnum):
    """How the end of a value is found."""

    WORD = 0
    """At the first byte of the text that follows."""
    QUOTED = 1
    """At the first quote that is not escaped."""
    NUMBER = 2
    LIST = 3
    """Like a word, but not at the space after a comma."""
    PHRASE = 4
    """Like a list, but only where all of the text that follows is found."""
    WITH_PORT = 5
    """Like a word, less a final `:port`."""
    ISO_TIME = 6
    """Like a word, but it must begin with a year. Lines of other formats fail early there."""


class Step(NamedTuple):
    """Fixed text, then a value. A quoted value takes its closing quote with it."""

    before: bytes
    shape: Shape
    stop: int
    meaning: Meaning | None
    width: int = 0
    """The value is at least this long, whatever bytes it holds."""


_QUOTED, _NUMBER, _LIST, _PHRASE, _WITH_PORT, _ISO_TIME = map(int, list(Shape)[1:])


class Template:
    """The first `required` steps must match. Further fields may follow, after a space."""

    def __init__(self, kind: Kind, steps: Sequence[Step], required: int) -> None:
        self._kind, self._required = int(kind), required
        first, second = [*steps, steps[0]][:2]
        self.starts_like_a_prefix = not first.before and (
            not first.meaning
            or (first.meaning.field == Field.TIME and first.stop == SPACE)
            or second.before.lstrip().startswith(b"| ")
        )
        """Whether `Prefixes` might take the start of such a line for a container's prefix."""
        self._text = as_array(b"".join(step.before for step in steps))
        offsets = np.cumsum([0, *(len(step.before) for step in steps), 0])
        self._steps = np.array(
            [
                (*offsets[n : n + 3], step.shape, step.stop, step.width, *(step.meaning or (-1, 0)))
                for n, step in enumerate(steps)
            ],
            np.int32,
        )

    def scan(self, spans: Spans, rows: Ints) -> None:
        ranks = np.empty(FIELDS, np.int32)
        _scan(*spans.arrays(), rows, self._text, self._steps, self._required, self._kind, ranks)


@kernel
def _scan(
    data: Bytes, starts: Ids, ends: Ids, bounds: Ids, in_use: Mask, kinds: Bytes, escapes: Bytes,
    rows: Ints, text: Bytes, steps: Ids, required: int, kind: int, ranks: Ids,
) -> None:  # fmt: skip
    for row in rows:
        read, end = wide(starts[row]), wide(ends[row])
        filled, escape, done = 0, 0, 0
        for step in range(len(steps)):
            at, place, fixed = read, wide(steps[step, 0]), steps[step, 1]
            while place < fixed and at < end and data[np.uint64(at)] == text[np.uint64(place)]:
                at, place = at + 1, place + 1
            if place < fixed:
                break
            shape, stop = steps[step, 3], steps[step, 4]
            first, at = at, min(at + steps[step, 5], end)
            if shape == _QUOTED:
                while True:
                    at = seek(data, at, end, (QUOTE, BACKSLASH))
                    if at >= end or data[np.uint64(at)] == QUOTE:
                        break
                    at, escape = at + 2, BACKSLASH
                if at >= end:
                    break
            elif shape == _NUMBER:
                while 0x30 <= data[np.uint64(at)] <= 0x39 or data[np.uint64(at)] == DASH:
                    at += 1
                if at == first:
                    break
            elif shape == _ISO_TIME and data[np.uint64(at + 4)] != DASH:
                break
            else:
                while True:
                    at = seek(data, at, end, (stop,))
                    if at == end or (shape != _LIST and shape != _PHRASE):
                        break
                    same, size = 0, steps[step, 2] - fixed if shape == _PHRASE else 0
                    while same < size and at + same < end and data[at + same] == text[fixed + same]:
                        same += 1
                    if same == size and (stop != SPACE or data[at - 1] != COMMA):
                        break
                    at += 1
            last = at
            read, done = at + (shape == _QUOTED), done + 1
            if shape == _WITH_PORT:
                while last > first and data[last] != COLON:
                    last -= 1

            field, rank = wide(steps[step, 6]), steps[step, 7]
            if field < 0 or rank >= (ranks[field] if filled >> field & 1 else UNRANKED):
                continue
            if is_value(field, last - first, data[first]):
                store(bounds, in_use, field, row, first, last)
                ranks[field] = rank
                filled |= 1 << field

        # An open quote in what is left shows a line that was cut short, or two run together.
        whole = done >= required and (read == end or data[read] <= SPACE)
        if whole:
            for at in range(read, end):
                whole ^= (data[np.uint64(at)] == QUOTE) & (data[np.uint64(at - 1)] != BACKSLASH)
        if whole:
            kinds[row], escapes[row] = kind, escape
        else:
            erase(bounds, filled, row)
