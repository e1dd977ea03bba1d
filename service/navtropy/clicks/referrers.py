"""Each record's Referer, as hashes of its page and its host. Its text goes no further."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import xxhash

from navtropy.arrays import Ints, Keys, Mask, Records
from navtropy.clicks.arrivals import arrival_from
from navtropy.clicks.marks import BARE, FROM_SCRIPT, OWN_HOST
from navtropy.clicks.memo import SECRET, Memo, Verdicts
from navtropy.clicks.pages import PageNamer, paths_and_queries
from navtropy.clicks.sites import SiteColumn
from navtropy.config.input import InputSettings
from navtropy.native.hashing import keyed_hashes
from navtropy.native.texts import SLASH, Texts

_PORT = re.compile(r":\d*$")
_NO_PAGE_NAME = re.compile(rb"[$(]|.*[.:]")  # Such as `$direct`, `(none)` or `google.com`.


class Referrers(NamedTuple):
    pages: Keys
    """The `page_key` that each one's path has on the record's site, or 0."""
    origins: Records
    marks: Records
    arrivals: Records
    """The `Arrival` that its host stands for."""


class ReferrerFinder:
    def __init__(self, settings: InputSettings, pages: PageNamer) -> None:
        self._pages = pages
        self._aliases = {host.lower(): site for host, site in settings.hosts.items()}
        self._memo = Memo(np.uint64, np.uint32, np.uint16, np.uint8, entries=1 << 18)
        self._hosts = Memo(np.uint32, np.uint16, np.uint8)
        self._are_page_names = Verdicts(lambda text: not _NO_PAGE_NAME.match(text))

    def find(self, sites: SiteColumn, urls: Texts, requests: Mask) -> Referrers:
        places, entries, columns = self._memo.get(
            keyed_hashes(SECRET, urls, sites.hashes(SECRET) ^ requests),
            lambda rows: self._read(sites[rows], urls[rows], requests[rows]),
        )
        return Referrers(*(column.take(entries).take(places) for column in columns))

    def _read(self, sites: SiteColumn, urls: Texts, requests: Mask) -> list[Any]:
        scheme = urls.until(b"/?#")
        rest = urls.after(scheme, 0)
        absolute = (rest.byte(0) == SLASH) & (rest.byte(1) == SLASH)
        start = np.where(absolute, rest.starts + 2, urls.starts)
        hosts = Texts(urls.data, start, np.where(absolute, urls.ends, start)).until(b"/?#")
        paths, queries = paths_and_queries(urls.after(hosts, 0))

        def answer(rows: Ints) -> list[Sequence[Any]]:
            found = map(self._read_host, sites.names[sites.places[rows]], hosts[rows].tolist())
            return list(zip(*found, strict=True))

        hashes = keyed_hashes(SECRET, hosts, sites.hashes(SECRET))
        places, entries, columns = self._hosts.get(hashes, answer)
        origins, marks, arrivals = (column.take(entries).take(places) for column in columns)
        pages, by_path = self._pages.keys_and_marks(sites, paths, queries, requests)
        marks |= by_path & FROM_SCRIPT
        marks |= (absolute & (paths.ends - paths.starts <= 1) & ~queries.present) * np.uint16(BARE)

        # An event may name its pages with no slash.
        known = urls.present & (absolute | ~scheme.present)
        if len(rows := np.flatnonzero(urls.present & ~known & ~requests)):
            known[rows] = self._are_page_names(urls[rows])
        return [pages * known, origins * known, marks * known, arrivals]

    def _read_host(self, site: str, text: bytes) -> tuple[int, int, int]:
        host = text[-300:].decode("latin-1").lower().rpartition("@")[2]
        host = host.removesuffix(":443").removesuffix(":80")
        name = _PORT.sub("", host)
        is_own = self._aliases.get(name, name).removeprefix("www.") in (
            "",
            site.removeprefix("www."),
        )
        origin = xxhash.xxh32_intdigest(f"{site} {host.removeprefix('www.')}".encode()) | 1
        return origin, OWN_HOST * is_own, arrival_from(name.encode()) if name else 0
