"""One JSON object a line."""

import numpy as np

from navtropy.arrays import Ids, Ints, Keys, Mask
from navtropy.formats.fields import FOLD, OWN, Field, Vocabulary
from navtropy.formats.spans import FIELDS, UNRANKED, Kind, Spans, is_value
from navtropy.native.kernels import kernel
from navtropy.native.texts import (
    BACKSLASH,
    COLON,
    COMMA,
    DOT,
    NEWLINE,
    QUOTE,
    SPACE,
    Bytes,
    as_array,
    byte_set,
    seek,
    wide,
)

MAX_DEPTH = 64

# A key is known by the FNV-1a hash of its dotted path, which is extended byte by byte.
_ROOT, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_NOWHERE = np.uint64(1)
_SLOTS = 4096
_FOLD = as_array(FOLD)
_BLANK = byte_set(b" \t\r")
_NUMBER = byte_set(b"0123456789+-.eE")
_STRING_END = byte_set(b'"\\\n')
_OPEN, _CLOSE, _OPEN_ARRAY, _CLOSE_ARRAY, _BAR, _ZERO = b"{}[]|0"
_TRUE, _FALSE, _NULL = (int.from_bytes(word) for word in (b"true", b"false", b"null"))
_OWN_FIELDS = 1 << Field.USER | 1 << Field.PAGE | 1 << Field.TIME
_EVENT, _JSON, _USER = int(Kind.EVENT), int(Kind.JSON), int(Field.USER)
_AGENT, _BROWSER = int(Field.AGENT), int(Field.BROWSER)


class JsonLines:
    def __init__(self, vocabulary: Vocabulary, *, prefixed: bool = False) -> None:
        self._prefixed = prefixed
        self._paths = np.zeros(_SLOTS, np.uint64)
        self._meanings = np.zeros((_SLOTS, 2), np.int32)
        for name, meaning in vocabulary.meanings.items():
            path = int(_ROOT)
            for byte in name:
                path = (path ^ byte) * int(_PRIME) % 2**64
            slot = path % _SLOTS
            while self._paths[slot]:
                slot = (slot + 1) % _SLOTS
            self._paths[slot], self._meanings[slot] = path, meaning

    def scan(self, spans: Spans, rows: Ints) -> None:
        stack = np.empty(MAX_DEPTH, np.uint64), np.empty(MAX_DEPTH, np.bool_)
        ranks = np.empty(FIELDS, np.int32)
        _scan(*spans.arrays(), rows, self._prefixed, self._paths, self._meanings, *stack, ranks)


@kernel
def _extend(path: np.uint64, byte: int) -> np.uint64:
    return (path ^ np.uint64(byte)) * _PRIME


@kernel
def _scan(
    data: Bytes, starts: Ids, ends: Ids, bounds: Ids, kinds: Bytes, escapes: Bytes,
    rows: Ints, prefixed: bool, paths: Keys, meanings: Ids,
    parents: Keys, in_array: Mask, ranks: Ids,
) -> None:  # fmt: skip
    """Check each line's structure and note its known keys. Every loop stops at the newline."""
    for row in rows:
        at, end = wide(starts[row]), wide(ends[row])
        if (data[at] == _OPEN) == prefixed:
            continue
        if prefixed:
            # Docker Compose and syslog write `name | ` or `name: ` first.
            at = seek(data, at, end, (_OPEN, QUOTE, BACKSLASH))
            if data[at] != _OPEN or at < starts[row] + 2 or data[at - 1] != SPACE:
                continue
            if data[at - 2] != _BAR and data[at - 2] != COLON:
                continue
        depth, filled, own, escape = 0, 0, 0, 0
        path, whole, keyed = _ROOT, False, False
        while True:
            while _BLANK[data[np.uint64(at)]]:
                at += 1
            if keyed:
                if data[np.uint64(at)] != QUOTE:
                    break
                at += 1
                path = parents[depth - 1]
                while True:
                    while not _STRING_END[data[np.uint64(at)]]:
                        path = _extend(path, _FOLD[data[np.uint64(at)]])
                        at += 1
                    if data[np.uint64(at)] != BACKSLASH or at + 1 >= end:
                        break
                    at, path = at + 2, _NOWHERE
                if data[np.uint64(at)] != QUOTE:
                    break
                at += 1
                while _BLANK[data[np.uint64(at)]]:
                    at += 1
                if data[np.uint64(at)] != COLON:
                    break
                at += 1
                while _BLANK[data[np.uint64(at)]]:
                    at += 1

            byte = data[np.uint64(at)]
            first = last = at
            if byte == QUOTE:
                first = at = at + 1
                while True:
                    at = seek(data, at, end, (QUOTE, BACKSLASH))
                    if data[np.uint64(at)] != BACKSLASH or at + 1 >= end:
                        break
                    at, escape = at + 2, BACKSLASH
                if data[np.uint64(at)] != QUOTE:
                    break
                last, at = at, at + 1
            elif _NUMBER[byte]:
                while _NUMBER[data[np.uint64(at)]]:
                    at += 1
                last = at
            elif byte == _OPEN or byte == _OPEN_ARRAY:  # noqa: SIM109
                at += 1
                while _BLANK[data[np.uint64(at)]]:
                    at += 1
                keyed = byte == _OPEN
                if data[at] != (_CLOSE if keyed else _CLOSE_ARRAY):
                    if depth == MAX_DEPTH:
                        break
                    parents[depth] = _extend(path, DOT) if depth else _ROOT
                    in_array[depth] = not keyed
                    path = _extend(parents[depth], _ZERO)
                    depth += 1
                    continue
                at += 1
            else:
                word = 0
                while 0x61 <= data[at] <= 0x7A and at < first + 5:
                    word, at = word << 8 | data[at], at + 1
                if word != _TRUE and word != _FALSE and word != _NULL:
                    break

            slot = wide(path % np.uint64(_SLOTS))
            while paths[slot] and paths[slot] != path:
                slot = (slot + 1) % _SLOTS
            if paths[slot]:
                field, rank = wide(meanings[slot, 0]), meanings[slot, 1]
                if rank == OWN:
                    own |= 1 << field
                best = ranks[field] if filled >> field & 1 else UNRANKED
                if rank <= best and is_value(field, last - first, data[first]):
                    bounds[0, field, row], bounds[1, field, row] = first, last
                    ranks[field] = rank
                    filled |= 1 << field

            while True:
                while _BLANK[data[np.uint64(at)]]:
                    at += 1
                if not depth or data[at] != (_CLOSE_ARRAY if in_array[depth - 1] else _CLOSE):
                    break
                at, depth = at + 1, depth - 1
            if not depth or data[np.uint64(at)] != COMMA:
                whole = not depth and data[at] == NEWLINE
                break
            at, keyed, path = at + 1, not in_array[depth - 1], _NOWHERE

        is_event = own & _OWN_FIELDS == _OWN_FIELDS
        if whole:
            kinds[row], escapes[row] = _EVENT if is_event else _JSON, escape
        if not whole or (is_event and (filled != own or ranks[_USER] != OWN)):
            for field in range(FIELDS):
                if filled >> field & 1 and (not whole or ranks[field] > OWN):
                    if whole and field == _AGENT and not filled >> _BROWSER & 1:
                        bounds[0, _BROWSER, row] = bounds[0, field, row]
                        bounds[1, _BROWSER, row] = bounds[1, field, row]
                    bounds[0, field, row] = bounds[1, field, row] = 0
