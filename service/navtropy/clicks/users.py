"""Who the user of each record is."""

import re
from typing import NamedTuple

import numpy as np

from navtropy.arrays import Ints, Mask
from navtropy.clicks.addresses import Clients
from navtropy.clicks.proxies import ProxyWatch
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


class FoundUsers(NamedTuple):
    ids: Texts
    """As valid UTF-8."""
    with_address: Ints
    """The places of the records whose user is known by an address,"""
    addresses: Texts
    """and those addresses."""
    with_cookie: Ints
    """The places of the requests that a cookie names the user of,"""
    without_cookie: Texts
    """and the id that each would have had without it."""

    def known(self) -> "FoundUsers":
        """Without the records that have no id."""
        if (present := self.ids.present).all():
            return self
        places = np.flatnonzero(present)
        with_cookie = np.flatnonzero(present[self.with_cookie])
        return FoundUsers(
            self.ids[places],
            np.searchsorted(places, self.with_address),
            self.addresses,
            np.searchsorted(places, self.with_cookie[with_cookie]),
            self.without_cookie[with_cookie],
        )


class UserFinder:
    def __init__(self, settings: InputSettings) -> None:
        self._cookie = settings.user_cookie
        self._clients = Clients(settings.trusted_proxies)

    def find(
        self, records: ParsedLines, rows: Ints, requests: Mask, alert_view: ProxyWatch
    ) -> FoundUsers:
        ids = records[Field.USER][rows]
        addressed = np.zeros(len(rows), np.bool_)
        if records.has(Field.ADDRESS) or records.has(Field.FORWARDED):
            located = records[Field.ADDRESS].present | records[Field.FORWARDED].present
            addressed = located[rows] & (requests | ~ids.present)
        named = np.zeros(len(rows), np.bool_)
        if self._cookie or records.has(Field.CHOSEN_USER):
            chosen = records[Field.CHOSEN_USER][rows]
            if self._cookie:
                # The response to a first request sets the cookie that later requests send.
                for field in (Field.COOKIES, Field.SET_COOKIE):
                    chosen = chosen.otherwise(self._cookies(records[field][rows], self._cookie))
                named = addressed & chosen.present & requests
            ids, addressed = chosen.otherwise(ids), addressed & ~chosen.present

        if records.has(Field.USER) or records.has(Field.CHOSEN_USER) or self._cookie:
            floats = (ids.byte(1) == DOT) | (ids.data.take(ids.ends - 2, mode="clip") == DOT)
            ids = ids.rewritten((floats | (ids.byte(0) == ord("#"))) & ids.present, _as_meant)

        places = np.flatnonzero(addressed | named)
        addresses = clients = records[Field.ADDRESS][rows[places]]
        if len(places):
            addresses = self._clients.find(
                addresses, records[Field.FORWARDED][rows[places]], alert_view
            )
            clients = addresses.joined(records[Field.AGENT][rows[places]])
        cookied = np.flatnonzero(named[places])
        without_cookie, with_cookie = _as_text(clients[cookied]), places[cookied]
        if len(cookied):
            plain = np.flatnonzero(~named[places])
            places, clients, addresses = places[plain], clients[plain], addresses[plain]
        ids = _as_text(ids.replaced(places, clients))
        return FoundUsers(ids, places, addresses, with_cookie, without_cookie)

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


def _as_text(ids: Texts) -> Texts:
    if len(ids) and ids.data.max() > 127:
        top_bits = Texts(ids.data >> np.uint8(7), ids.starts, ids.ends)
        return ids.rewritten(top_bits.until(b"\1").ends < ids.ends, _valid)
    return ids


def _valid(text: bytes) -> bytes:
    return text.decode(errors="backslashreplace").encode()
