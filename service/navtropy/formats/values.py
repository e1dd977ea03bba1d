"""From fields as they were written to their values: escapes undone, request lines split."""

import numpy as np

from navtropy.arrays import Ids
from navtropy.formats.fields import Field
from navtropy.formats.spans import FIELDS, Spans
from navtropy.native.kernels import kernel
from navtropy.native.texts import BACKSLASH, QUOTE, SLASH, SPACE, Bytes, wide

_REQUEST, _METHOD, _PAGE = int(Field.REQUEST), int(Field.METHOD), int(Field.PAGE)
_PROTOCOL = int.from_bytes(b" HTTP/")
_X, _U = b"xu"
_HEX = np.array([b"0123456789abcdef".find(byte) for byte in bytes(range(256)).lower()])
_ESCAPED = np.frombuffer(bytes.maketrans(b"bfnrtv", b"\b\f\n\r\t\v"), np.uint8)


def finish(spans: Spans, page_is_chosen: bool) -> None:
    """This rewrites the lines in place: no value is longer than its escaped form."""
    if spans.escapes.any():
        _unescape(spans.lines.data, spans.bounds, spans.escapes)
    if spans[Field.REQUEST].ends.any():
        _split_requests(spans.lines.data, spans.bounds, page_is_chosen)


@kernel
def _hex(data: Bytes, start: int, stop: int, end: int) -> int:
    value = 0 if stop <= end else -1
    for at in range(start, min(stop, end)):
        value = value << 4 | _HEX[data[at]]
    return value  # Negative unless all were digits.


@kernel
def _unescape(data: Bytes, bounds: Ids, escapes: Bytes) -> None:
    """Undo CSV's doubled quotes, or the backslashes of JSON, nginx and Apache."""
    for row in range(len(escapes)):
        escape = escapes[row]
        for field in range(FIELDS if escape else 0):
            at, end = wide(bounds[0, field, row]), wide(bounds[1, field, row])
            if at == end or data[at - 1] != QUOTE:
                continue
            to = at
            while at < end:
                code, size = wide(data[at]), 1
                if code == escape and at + 1 < end:
                    letter = data[at + 1]
                    size = 4 if letter == _X else 6 if letter == _U else 2
                    code = _hex(data, at + 2, at + size, end) if size > 2 else _ESCAPED[letter]
                    if code < 0:
                        code, size = BACKSLASH, 1
                if 0xD800 <= code < 0xDC00 and at + 12 <= end and data[at + 6] == BACKSLASH:
                    low = _hex(data, at + 8, at + 12, end) - 0xDC00
                    if data[at + 7] == _U and 0 <= low < 0x400:
                        code, size = 0x10000 + (code - 0xD800 << 10) + low, 12
                at += size
                more = 0 if size < 6 else (code > 0x7F) + (code > 0x7FF) + (code > 0xFFFF)
                data[to] = (0xFF80 >> more | code >> 6 * more) & 0xFF if more else code
                for n in range(1, more + 1):
                    data[to + n] = 0x80 | code >> 6 * (more - n) & 0x3F
                to += more + 1
            bounds[1, field, row] = to


@kernel
def _split_requests(data: Bytes, bounds: Ids, page_is_chosen: bool) -> None:
    """`GET /a b HTTP/1.1`: the protocol may be missing, and old servers log spaces as they came."""
    for row in range(bounds.shape[2]):
        start, end = wide(bounds[0, _REQUEST, row]), wide(bounds[1, _REQUEST, row])
        at = start
        while at < end and data[np.uint64(at)] != SPACE:
            at += 1
        # Some JSON logs call the URL alone `request`.
        if start == end or (at == end and (bounds[1, _METHOD, row] or data[start] == SLASH)):
            if not (page_is_chosen or bounds[1, _PAGE, row]):
                bounds[0, _PAGE, row], bounds[1, _PAGE, row] = start, end
            continue
        bounds[0, _METHOD, row], bounds[1, _METHOD, row] = start, at
        if page_is_chosen:
            continue
        for size in range(9, 6, -1):
            word = 0
            for place in range(max(end - size, at), min(end - size + 6, end)):
                word = word << 8 | data[np.uint64(place)]
            if word == _PROTOCOL:
                end -= size
                break
        while at < end and data[np.uint64(at)] == SPACE:
            at += 1
        bounds[0, _PAGE, row], bounds[1, _PAGE, row] = at, end
