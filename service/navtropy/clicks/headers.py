"""What a request's logged headers say that it was for."""

from enum import IntEnum

import numpy as np

from navtropy.arrays import Ints, Records
from navtropy.clicks.drops import Drop
from navtropy.clicks.marks import CALL, DATA, PAGE, RELOAD
from navtropy.clicks.memo import Verdicts
from navtropy.formats.fields import Field
from navtropy.formats.parser import ParsedLines


class _Use(IntEnum):
    UNKNOWN = 0
    PAGE = 1
    FRAME = 2
    ASSET = 3
    CALL = 4
    HTML = 5
    """A page or a piece of one. Only the requests around it can tell."""


_DROPS = np.array([0, 0, Drop.FRAME, Drop.ASSET, Drop.SCRIPT_CALL, 0], np.uint8)
_MARKS = np.array([0, PAGE, CALL, CALL, CALL, 0], np.uint16)
_DESTINATIONS = {
    b"": _Use.UNKNOWN,
    b"document": _Use.PAGE,
    b"empty": _Use.CALL,
    **dict.fromkeys((b"iframe", b"frame", b"fencedframe", b"embed", b"object"), _Use.FRAME),
}
_FRESH = (b"max-age=0", b"no-cache")
_HTML = (b"text/html", b"application/xhtml")
_ASSETS = (b"image/", b"font/", b"video/", b"audio/", b"text/css", b"text/javascript")
_CALLS = (b"json", b"event-stream", b"x-component", b"turbo-stream", b"protobuf", b"grpc")


def _by_mode(text: bytes) -> _Use:
    return _Use.PAGE if text == b"navigate" else _Use.CALL if text else _Use.UNKNOWN


def _by_content_type(text: bytes) -> _Use:
    kind = text.lower().partition(b";")[0]
    if kind.startswith(_ASSETS) or kind == b"application/javascript":
        return _Use.ASSET
    return _Use.CALL if any(word in kind for word in _CALLS) else _Use.UNKNOWN


def _by_accept(text: bytes) -> _Use:
    if any(kind in text for kind in _HTML):
        return _Use.HTML
    return _by_content_type(text.partition(b",")[0])


class HeaderJudge:
    def __init__(self) -> None:
        self._reloads = Verdicts(lambda text: RELOAD * (text in _FRESH), np.uint16)
        self._judges = {
            Field.DESTINATION: Verdicts(lambda text: _DESTINATIONS.get(text, _Use.ASSET)),
            Field.MODE: Verdicts(_by_mode),
            Field.CONTENT_TYPE: Verdicts(_by_content_type),
            # An Android web view puts its app's name here, on every request.
            Field.REQUESTED_WITH: Verdicts(
                lambda text: _Use.CALL * (text.lower() in (b"xmlhttprequest", b"fetch"))
            ),
            Field.ACCEPT: Verdicts(_by_accept),
        }

    def judge(self, records: ParsedLines, rows: Ints, marks: Records) -> tuple[Records, Records]:
        """The drop of each of these requests, and its marks with those that its headers add."""
        if records.has(Field.CACHE_CONTROL):
            marks = marks | self._reloads(records[Field.CACHE_CONTROL][rows])
        said = {
            field: judge(records[field][rows])
            for field, judge in self._judges.items()
            if records.has(field)
        }
        uses = np.zeros(len(rows), np.uint8)
        if not said:
            return uses, marks
        for more in said.values():
            uses = np.where(uses, uses, more)
        fetched, nothing = said.get(Field.DESTINATION, uses) == _Use.CALL, np.zeros_like(uses)
        # Turbo, or a service worker that passes a click on, fetches a whole page.
        whole = said.get(Field.ACCEPT, nothing) == _Use.HTML
        whole &= said.get(Field.REQUESTED_WITH, nothing) != _Use.CALL
        uses[fetched & whole] = _Use.HTML
        uses[fetched & (said.get(Field.MODE, nothing) == _Use.PAGE)] = _Use.PAGE
        uses[(uses == _Use.CALL) & (marks & DATA != 0) | (marks & PAGE != 0)] = _Use.UNKNOWN
        return _DROPS.take(uses), marks | _MARKS.take(uses)
