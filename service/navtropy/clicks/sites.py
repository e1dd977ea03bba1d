"""The site of each record: its own `site`, else the configured name, else its host."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from navtropy.arrays import Ids, Ints, Keys, Mask, Records
from navtropy.clicks.addresses import is_remote_address
from navtropy.clicks.batch import DEFAULT_SITE
from navtropy.clicks.memo import SECRET, Memo, Verdicts
from navtropy.clicks.urls import printable, unreserved
from navtropy.config.input import InputSettings
from navtropy.formats import parser
from navtropy.formats.fields import Field
from navtropy.formats.spans import Kind
from navtropy.native.hashing import keyed_hashes
from navtropy.native.texts import COLON, SLASH, Texts

MAX_SITE = 253

_HOST = re.compile(r"(?:[^@]*@)?(\[[0-9a-f:.]+\]|[\w*~-]+(?:\.[\w*~-]+)*)\.?(?::\d*)?")


@dataclass
class SiteColumn:
    places: Ids
    names: Records
    """Empty for a name that is invalid."""

    def __getitem__(self, rows: Ints) -> "SiteColumn":
        return SiteColumn(self.places[rows], self.names)

    @property
    def invalid(self) -> Mask:
        invalid: Mask = (self.names == "").take(self.places)
        return invalid

    def hashes(self, key: bytes) -> Keys:
        names = Texts.of([name.encode(errors="backslashreplace") for name in self.names])
        return keyed_hashes(key, names).take(self.places)


class SiteNamer:
    def __init__(self, settings: InputSettings) -> None:
        self._aliases = {host.lower(): site for host, site in settings.hosts.items()}
        self._named, self._hosts = Memo(object), Memo(object)
        self._may_be_visitors = Verdicts(self._may_be_visitor)

    def find(
        self, records: parser.ParsedLines, rows: Ints, requests: Mask, configured: str | None
    ) -> SiteColumn:
        places = np.zeros(len(rows), np.int32)
        names = np.array([_of_name((configured or DEFAULT_SITE).encode())], object)
        sources: list[tuple[Texts, Memo, Callable[[bytes], str]]] = []
        if not configured:
            hosts = _hosts(records, rows, requests)
            # Some logs begin with X-Forwarded-For, where others have the virtual host.
            if (unsure := records.spans.kinds[rows] == Kind.VIRTUAL_HOST.value).any():
                sure = ~unsure | (self._may_be_visitors(hosts) == 0)
                hosts = Texts(hosts.data, hosts.starts * sure, hosts.ends * sure)
            sources.append((hosts, self._hosts, self._of_host))
        if records.has(Field.SITE):
            sources.append((records[Field.SITE][rows], self._named, _of_name))
        for texts, memo, name in sources:
            if texts.ends.any():
                found, entries, (more,) = memo.get(
                    keyed_hashes(SECRET, texts),
                    lambda new: [list(map(name, texts[new].tolist()))],  # noqa: B023
                )
                places = np.where(texts.present, found + len(names), places)
                names = np.append(names, more[entries])
        return SiteColumn(places, names)

    def _may_be_visitor(self, host: bytes) -> bool:
        return is_remote_address(host) and self._of_host(host) not in self._aliases.values()

    def _of_host(self, text: bytes) -> str:
        host = _HOST.fullmatch(printable(text).lower()) if len(text) <= MAX_SITE else None
        return unreserved(self._aliases.get(host[1], host[1])) if host else ""


def _of_name(text: bytes) -> str:
    return unreserved(printable(text).strip()) if len(text) <= MAX_SITE else ""


def _hosts(records: parser.ParsedLines, rows: Ints, requests: Mask) -> Texts:
    """A URL's own host counts in an export or at a load balancer, but not as a client sent it."""
    hosts, kinds = records[Field.HOST][rows], records.spans.kinds[rows]
    trusted = (kinds == Kind.LOAD_BALANCER.value) | ((kinds != Kind.EVENT.value) & ~requests)
    if not trusted.any():
        return hosts
    urls = records[Field.PAGE][rows]
    rest = urls.after(urls.until(b":/?#"), 0)
    absolute = (rest.byte(0) == COLON) & (rest.byte(1) == SLASH) & (rest.byte(2) == SLASH)
    named = np.flatnonzero(trusted & absolute & ~hosts.present)
    rest = rest[named]
    return hosts.replaced(named, Texts(rest.data, rest.starts + 3, rest.ends).until(b"/?#"))
