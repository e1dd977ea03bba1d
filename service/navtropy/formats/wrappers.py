"""What containers, syslog and log shippers put around a line.

A wrapper is removed by moving the line's start and end. The line is then scanned again, so a
wrapper may hold any format, and another wrapper too.
"""

import numpy as np

from navtropy.arrays import Ids, Ints, Mask
from navtropy.formats.fields import Field
from navtropy.formats.spans import Kind, Spans
from navtropy.formats.values import unescape
from navtropy.native.kernels import kernel
from navtropy.native.texts import (
    BACKSLASH,
    COLON,
    DASH,
    DOT,
    NEWLINE,
    QUOTE,
    SPACE,
    Bytes,
    byte_set,
    seek,
    wide,
)

MAX_WRAPPERS = 4
"""A line may lie in so many envelopes, and have so many prefixes inside each."""

_BAR, _OPEN, _OPEN_SQUARE, _CLOSE_SQUARE, _LESS, _MORE, _T, _ONE, _COMMENT = b"|{[]<>T1#"
_POD, _STDOUT, _STDERR = (int.from_bytes(word) for word in (b"[pod/", b"stdout ", b"stderr "))
_DIGIT = byte_set(b"0123456789")
_NAME = byte_set(bytes(range(ord("a"), ord("z") + 1)) + b"ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-")
_DOCKER_TIME = len("2027-01-02T10:00:00.123456789Z")
_PREFIXED, _MESSAGE = int(Kind.PREFIXED), int(Field.MESSAGE)


class Prefixes:
    """Removes one prefix from each line that has one.

    The usual prefixes are looked for early, as a virtual host could be taken for one of them.
    With `any_prefix`, so is all text up to `: ` or `| `, which is a last resort.
    """

    def __init__(self, *, any_prefix: bool = False) -> None:
        self._any_prefix = any_prefix

    def scan(self, spans: Spans, rows: Ints) -> None:
        lines = spans.lines
        _remove_prefixes(
            lines.data, lines.starts, lines.ends, spans.kinds, spans.prefixes,
            spans.has_sure_prefix, rows, self._any_prefix,
        )  # fmt: skip


def open_envelopes(spans: Spans, rows: Ints) -> None:
    """Make each of these JSON records' message the line. This cannot be undone."""
    if len(rows):
        _open(*spans.arrays(), rows)
        spans.outer_starts[rows], spans.prefixes[rows] = spans.lines.starts[rows], 0
        spans.envelopes[rows] += 1


@kernel
def _word(data: Bytes, at: int, size: int) -> int:
    word = 0
    for place in range(at, at + size):
        word = word << 8 | data[np.uint64(place)]
    return word


@kernel
def _after_word(data: Bytes, at: int, end: int) -> int:
    return min(seek(data, at, end, (SPACE,)) + 1, end)


@kernel
def _tag_end(data: Bytes, start: int, end: int) -> int:
    """The place of the first `: ` or `| ` that comes before any quote or brace, or `start`."""
    at = start
    while True:
        at = seek(data, at + 1, end, (COLON, _BAR, QUOTE, _OPEN))
        if at == end or data[at] == QUOTE or data[at] == _OPEN:
            return start
        if data[at + 1] <= SPACE:
            return at


@kernel
def _remove_prefixes(
    data: Bytes, starts: Ids, ends: Ids, kinds: Bytes, prefixes: Bytes, are_sure: Mask,
    rows: Ints, any_prefix: bool,
) -> None:  # fmt: skip
    for row in rows:
        start, end = wide(starts[row]), wide(ends[row])
        space = seek(data, start, end, (SPACE, QUOTE))
        if space == end or data[space] == QUOTE or data[start] == _COMMENT:
            continue
        at, sure = start, True
        if data[start + 4] == DASH and data[start + 10] == _T and _DIGIT[data[start]]:
            at = second = space + 1
            output = _word(data, second, 7) if second + 7 <= end else 0
            if output == _STDOUT or output == _STDERR:  # noqa: SIM109  Kubernetes: `stdout F `.
                at = _after_word(data, second + 7, end)
            elif space - start != _DOCKER_TIME or data[start + 19] != DOT:
                # A name after the time is a syslog host, or the balancer of an AWS log.
                while _NAME[data[np.uint64(second)]]:
                    second += 1
                third_end = seek(data, min(second + 1, end), end, (SPACE,))
                if data[second] == SPACE and data[third_end - 1] == COLON:
                    at, sure = min(third_end + 1, end), data[third_end - 2] == _CLOSE_SQUARE
                else:
                    at, sure = at if any_prefix or data[second] != SPACE else start, False
        elif data[start] == _OPEN_SQUARE and _word(data, start, 5) == _POD:
            at = space + 1
        elif data[start] == _LESS and data[space - 1] == _ONE and data[space - 2] == _MORE:
            for _ in range(6):  # RFC 5424: the version, time, host, program, process and type.
                at = _after_word(data, at, end)
            while at < end and data[at] == _OPEN_SQUARE:
                at = seek(data, at, end, (_CLOSE_SQUARE,)) + 1
            at = _after_word(data, at, end)
        else:
            bar = space
            while bar < end and data[np.uint64(bar)] == SPACE:
                bar += 1
            if data[bar] == _BAR and data[bar + 1] <= SPACE:  # Docker Compose pads its names.
                at, sure = min(bar + 2, end), bar > space + 1
            elif any_prefix or (space == start + 3 and data[start + 9] == COLON):
                tag = _tag_end(data, start, end)
                at = min(tag + 2, end) if tag > start else start
                sure = data[tag - 1] == _CLOSE_SQUARE  # As in `nginx[7]: `.
        if at > start and prefixes[row] < MAX_WRAPPERS:
            starts[row], kinds[row] = at, _PREFIXED
            prefixes[row], are_sure[row] = prefixes[row] + 1, are_sure[row] | sure


@kernel
def _open(
    data: Bytes, starts: Ids, ends: Ids, bounds: Ids, in_use: Mask, kinds: Bytes, escapes: Bytes,
    rows: Ints,
) -> None:  # fmt: skip
    for row in rows:
        start, end = wide(bounds[0, _MESSAGE, row]), wide(bounds[1, _MESSAGE, row])
        if escapes[row]:
            end = unescape(data, start, end, BACKSLASH)
        while end > start and data[end - 1] <= SPACE:
            end -= 1
        while start < end and data[start] == SPACE:
            start += 1
        starts[row], ends[row], escapes[row], data[end] = start, end, 0, NEWLINE
        bounds[0, _MESSAGE, row] = bounds[1, _MESSAGE, row] = 0
