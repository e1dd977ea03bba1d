"""From fields as they were written to their values: escapes undone, request lines split."""

import numpy as np

from navtropy.arrays import Ids
from navtropy.formats.fields import Field
from navtropy.formats.spans import Spans
from navtropy.native.kernels import kernel
from navtropy.native.texts import BACKSLASH, QUOTE, SLASH, SPACE, Bytes, seek, wide

_REQUEST, _METHOD, _PAGE = int(Field.REQUEST), int(Field.METHOD), int(Field.PAGE)
_PROTOCOL = int.from_bytes(b" HTTP/")
_X, _U = b"xu"
_HEX = np.array([b"0123456789abcdef".find(byte) for byte in bytes(range(256)).lower()])
_ESCAPED = np.frombuffer(bytes.maketrans(b"bfnrtv", b"\b\f\n\r\t\v"), np.uint8)


def unescape_fields(spans: Spans) -> None:
    """This rewrites the lines in place: no value is longer than its escaped form."""
    if spans.escapes.any():
        for field in spans.fields_in_use():
            _unescape_quoted(
                spans.lines.data, spans[field].starts, spans[field].ends, spans.escapes
            )


def split_requests(spans: Spans, *, page_is_chosen: bool) -> None:
    """Fill in the method and the page from the request line."""
    if spans.has(Field.REQUEST):
        spans.use(Field.METHOD, Field.PAGE)
        _split_requests(spans.lines.data, spans.bounds, page_is_chosen)


@kernel
def _hex(data: Bytes, start: int, stop: int, end: int) -> int:
    value = 0 if stop <= end else -1
    for at in range(start, min(stop, end)):
        value = value << 4 | _HEX[data[at]]
    return value  # Negative unless all were digits.


@kernel
def _unescape_quoted(data: Bytes, starts: Ids, ends: Ids, escapes: Bytes) -> None:
    for row in range(len(escapes)):
        start, end = wide(starts[row]), wide(ends[row])
        if escapes[row] and start < end and data[start - 1] == QUOTE:
            ends[row] = unescape(data, start, end, wide(escapes[row]))


@kernel
def unescape(data: Bytes, at: int, end: int, escape: int) -> int:
    """Undo CSV's doubled quotes, or the backslashes of JSON, nginx and Apache. Gives the end."""
    to = at = seek(data, at, end, (escape,))
    while at < end:
        if data[np.uint64(at)] != escape:
            data[np.uint64(to)] = data[np.uint64(at)]
            to, at = to + 1, at + 1
            continue
        code, size = escape, 1
        if at + 1 < end:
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
        # `\u` gives a code point, which takes up to three more bytes in UTF-8.
        more = 0 if size < 6 else (code > 0x7F) + (code > 0x7FF) + (code > 0xFFFF)
        data[to] = (0xFF80 >> more | code >> 6 * more) & 0xFF if more else code
        for n in range(1, more + 1):
            data[to + n] = 0x80 | code >> 6 * (more - n) & 0x3F
        to += more + 1
    return to


@kernel
def _split_requests(data: Bytes, bounds: Ids, page_is_chosen: bool) -> None:
    """`GET /a b HTTP/1.1`: the protocol may be missing, and old servers log spaces as they came."""
    for row in range(bounds.shape[2]):
        start, end = wide(bounds[0, _REQUEST, row]), wide(bounds[1, _REQUEST, row])
        at = start
        while at < end and data[np.uint64(at)] != SPACE:
            at += 1
        # Some JSON logs call the URL alone `request`. Logstash does, and its `path` is the log's.
        if start == end or (at == end and (bounds[1, _METHOD, row] or data[start] == SLASH)):
            is_path = start < end and data[start] == SLASH
            if not page_is_chosen and (is_path or not bounds[1, _PAGE, row]):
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
