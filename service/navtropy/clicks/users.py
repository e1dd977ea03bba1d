"""Who the user of each record is."""

import re

import numpy as np

from navtropy.arrays import Ints, Mask
from navtropy.clicks.addresses import Clients
from navtropy.clicks.sites import SiteColumn
from navtropy.config.input import InputSettings
from navtropy.formats.fields import Field
from navtropy.formats.parser import ParsedLines
from navtropy.native.hashing import keyed_hashes
from navtropy.native.texts import DOT, Texts

_WHOLE_NUMBER = re.compile(rb"(\d+)\.0")
_SPOILED = re.compile(rb"\d\.\d+E\+\d\d|#N/A|#[A-Z/0]+[!?]")


def user_key(key: bytes, site: str, user_id: str) -> int:
    """The hash under which a user is kept. In an access log the id is `ADDRESS AGENT`."""
    sites = SiteColumn(np.zeros(1, np.int32), np.array([site], object))
    ids = Texts.of([_as_meant(user_id.encode(errors="backslashreplace"))])
    return int(keyed_hashes(key, ids, sites.hashes(key))[0])


class UserFinder:
    def __init__(self, settings: InputSettings) -> None:
        self._cookie = settings.user_cookie
        self._clients = Clients(settings.trusted_proxies)

    def find(self, records: ParsedLines, rows: Ints, requests: Mask) -> tuple[Texts, Texts]:
        """Each row's id as valid UTF-8, and the addresses of the users who are known by theirs."""
        ids = records[Field.USER][rows]
        addressed = np.zeros(len(rows), np.bool_)
        if records.has(Field.ADDRESS) or records.has(Field.FORWARDED):
            located = records[Field.ADDRESS].present | records[Field.FORWARDED].present
            addressed = located[rows] & (requests | ~ids.present)
        if self._cookie or records.has(Field.CHOSEN_USER):
            chosen = records[Field.CHOSEN_USER][rows]
            if self._cookie:
                chosen = chosen.otherwise(self._cookies(records[Field.COOKIES][rows], self._cookie))
            ids, addressed = chosen.otherwise(ids), addressed & ~chosen.present

        floats = (ids.byte(1) == DOT) | (ids.data.take(ids.ends - 2, mode="clip") == DOT)
        ids = ids.rewritten((floats | (ids.byte(0) == ord("#"))) & ids.present, _as_meant)

        places = np.flatnonzero(addressed)
        addresses = records[Field.ADDRESS][rows[places]]
        if len(places):
            addresses = self._clients.find(addresses, records[Field.FORWARDED][rows[places]])
            ids = ids.replaced(places, addresses.joined(records[Field.AGENT][rows[places]]))
        if ids.data.max() > 127:
            top_bits = Texts(ids.data >> np.uint8(7), ids.starts, ids.ends)
            ids = ids.rewritten(top_bits.until(b"\1").ends < ids.ends, _valid)
        return ids, addresses

    @staticmethod
    def _cookies(headers: Texts, name: str) -> Texts:
        """IIS writes the space after a semicolon as `+`, and CloudFront as `%20` or `%2520`."""
        values = headers.parameter(name, b"; ")
        for space in ("+", "%20", "%2520"):
            values = values.otherwise(headers.parameter(space + name, b";"))
        return values


def _as_meant(text: bytes) -> bytes:
    """A data frame writes 42 as `42.0`. A spreadsheet's `1.2E+15` or `#N/A` is many users."""
    if number := _WHOLE_NUMBER.fullmatch(text):
        return number[1]
    return b"" if _SPOILED.fullmatch(text) else text


def _valid(text: bytes) -> bytes:
    return text.decode(errors="backslashreplace").encode()
