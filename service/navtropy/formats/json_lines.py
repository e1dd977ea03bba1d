"""One JSON object a line."""

import numpy as np

from navtropy.arrays import Ids, Ints, Keys, Mask
from navtropy.formats.fields import FOLD, OWN, Field
from navtropy.formats.json_paths import (
    NESTED_RECORD,
    NO_PATH,
    ROOT,
    extend,
    path_of,
    path_table,
    slot_of,
)
from navtropy.formats.spans import FIELDS, UNRANKED, Kind, Spans, erase, is_value, store
from navtropy.formats.vocabulary import Vocabulary
from navtropy.native.kernels import kernel
from navtropy.native.texts import (
    BACKSLASH,
    COLON,
    COMMA,
    DOT,
    NEWLINE,
    QUOTE,
    Bytes,
    as_array,
    byte_set,
    seek,
    wide,
)

MAX_DEPTH = 64

_FOLD = as_array(FOLD)
_BLANK = byte_set(b" \t\r")
_NUMBER = byte_set(b"0123456789+-.eE")
_STRING_END = byte_set(b'"\\\n')
_OPEN, _CLOSE, _OPEN_ARRAY, _CLOSE_ARRAY, _ZERO, _K, _E, _Y = b"{}[]0key"
_TRUE, _FALSE, _NULL = (int.from_bytes(word) for word in (b"true", b"false", b"null"))
_EVENT, _JSON, _ENVELOPE = int(Kind.EVENT), int(Kind.JSON), int(Kind.ENVELOPE)
_USER, _AGENT, _BROWSER = int(Field.USER), int(Field.AGENT), int(Field.BROWSER)
_MESSAGE, _ORIGINATOR = int(Field.MESSAGE), int(Field.ORIGINATOR)
_OUTER_RANKS = 100
"""Added to the ranks of a shipper's own keys, so that those of the record inside them win."""


def _bits(*fields: Field) -> int:
    return sum(1 << field for field in fields)


_OWN_FIELDS = _bits(Field.USER, Field.PAGE, Field.TIME)
# A record with one of each is already parsed. Logstash's `path` alone is the log file's.
_WHERE = _bits(Field.PAGE, Field.REQUEST, Field.FULL_URL)
_WHO_OR_HOW = _bits(
    Field.METHOD, Field.STATUS, Field.USER, Field.CHOSEN_USER, Field.ADDRESS, Field.FORWARDED
)


class JsonLines:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._paths, self._meanings = path_table(vocabulary)

    def scan(self, spans: Spans, rows: Ints, *, root: bytes = b"") -> None:
        """`root` is put before every key."""
        stack = np.empty(MAX_DEPTH, np.uint64), np.empty(MAX_DEPTH, np.bool_)
        ranks, start = np.empty(FIELDS, np.int32), np.uint64(path_of(root))
        _scan(*spans.arrays(), rows, start, self._paths, self._meanings, *stack, ranks)


@kernel
def _scan(
    data: Bytes, starts: Ids, ends: Ids, bounds: Ids, in_use: Mask, kinds: Bytes, escapes: Bytes,
    rows: Ints, root: np.uint64, paths: Keys, meanings: Ids,
    parents: Keys, in_array: Mask, ranks: Ids,
) -> None:  # fmt: skip
    """Check each line's structure and note its known keys. Every loop stops at the newline."""
    for row in rows:
        at, end = wide(starts[row]), wide(ends[row])
        if data[at] != _OPEN:
            continue
        depth, escape, path, whole, keyed = 0, 0, root, False, False
        filled = own = exact = 0  # A bit for each field: found, under our key, spelled exactly so.
        respelled = 0  # Not 0 if folding has changed the latest key.
        record_depth = 0  # Of the object in which a shipper has put the record.
        # GA4 and OpenTelemetry write `list.name` as `"list": [{"key": "name", "value": ...}]`.
        pair_depth, pair_path, pair_first, pair_last = 0, NO_PATH, 0, 0
        while True:
            while _BLANK[data[np.uint64(at)]]:
                at += 1
            if keyed:
                if data[np.uint64(at)] != QUOTE:
                    break
                at, path, respelled = at + 1, parents[depth - 1], 0
                while True:
                    while not _STRING_END[data[np.uint64(at)]]:
                        folded = _FOLD[data[np.uint64(at)]]
                        respelled |= folded ^ data[np.uint64(at)]
                        path, at = extend(path, folded), at + 1
                    if data[np.uint64(at)] != BACKSLASH or at + 1 >= end:
                        break
                    at, path = at + 2, NO_PATH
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
                    parents[depth] = extend(path, DOT) if depth else root
                    in_array[depth] = not keyed
                    if keyed and depth and in_array[depth - 1] and not pair_depth:
                        pair_depth, pair_path, pair_first, pair_last = depth + 1, NO_PATH, 0, 0
                    elif keyed and depth and paths[slot_of(paths, parents[depth])]:
                        parents[depth], record_depth = ROOT, record_depth or depth + 1
                    path = extend(parents[depth], _ZERO)
                    depth += 1
                    continue
                at += 1
            else:
                word = 0
                while 0x61 <= data[at] <= 0x7A and at < first + 5:
                    word, at = word << 8 | data[at], at + 1
                if word != _TRUE and word != _FALSE and word != _NULL:
                    break
                if word == _TRUE and meanings[slot_of(paths, path), 0] == _ORIGINATOR:
                    last = at

            if pair_depth and last > first:
                if path == extend(extend(extend(parents[pair_depth - 1], _K), _E), _Y):
                    pair_path = parents[pair_depth - 2]
                    for place in range(first, last):
                        pair_path = extend(pair_path, _FOLD[data[np.uint64(place)]])
                elif not pair_last:
                    pair_first, pair_last = first, last
                if pair_last and pair_path != NO_PATH:
                    path, first, last = pair_path, pair_first, pair_last

            slot = slot_of(paths, path)
            if paths[np.uint64(slot)] and meanings[np.uint64(slot), 0] != NESTED_RECORD:
                field, rank = wide(meanings[np.uint64(slot), 0]), wide(meanings[np.uint64(slot), 1])
                if record_depth and rank:
                    rank = max(rank, OWN + 1)
                elif rank > OWN:
                    rank += _OUTER_RANKS
                elif rank == OWN:
                    own |= 1 << field
                    if not respelled:
                        exact |= 1 << field
                    elif exact >> field & 1:  # Beside `page`, `Page` is something else.
                        last = first
                best = ranks[field] if filled >> field & 1 else UNRANKED
                if rank <= best and is_value(field, last - first, data[first]):
                    store(bounds, in_use, field, row, first, last)
                    ranks[field] = rank
                    filled |= 1 << field

            while True:
                while _BLANK[data[np.uint64(at)]]:
                    at += 1
                if not depth or data[at] != (_CLOSE_ARRAY if in_array[depth - 1] else _CLOSE):
                    break
                at, depth = at + 1, depth - 1
                pair_depth *= depth >= pair_depth
                record_depth *= depth >= record_depth
            if not depth or data[np.uint64(at)] != COMMA:
                whole = not depth and data[at] == NEWLINE
                break
            at, keyed, path = at + 1, not in_array[depth - 1], NO_PATH

        if whole:
            kinds[row], escapes[row] = _classify(bounds, in_use, row, ranks, filled, own), escape
        else:
            erase(bounds, filled, row)


@kernel
def _classify(bounds: Ids, in_use: Mask, row: int, ranks: Ids, filled: int, own: int) -> int:
    """The kind of a sound line. The fields that such a record does not have are erased."""
    if own & _OWN_FIELDS != _OWN_FIELDS:
        is_parsed = own >> _USER & 1 or (filled & _WHERE and filled & _WHO_OR_HOW)
        if is_parsed or not filled >> _MESSAGE & 1:
            return _JSON
        erase(bounds, filled & ~(1 << _MESSAGE), row)
        return _ENVELOPE
    if filled != own or ranks[_USER] != OWN:
        others = 0
        for field in range(FIELDS):
            others |= (filled >> field & 1 and ranks[field] > OWN) << field
        # An agent still tells the browser.
        if others >> _AGENT & 1 and not (filled & ~others) >> _BROWSER & 1:
            store(bounds, in_use, _BROWSER, row, bounds[0, _AGENT, row], bounds[1, _AGENT, row])
            others &= ~(1 << _BROWSER)
        erase(bounds, others, row)
    return _EVENT
