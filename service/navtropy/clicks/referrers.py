"""Each record's Referer, as hashes of its page and its host. Its text goes no further."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import xxhash

from navtropy.arrays import Ints, Mask, Records
from navtropy.clicks.batch import page_key
from navtropy.clicks.marks import BARE, FROM_SCRIPT, OWN_HOST
from navtropy.clicks.memo import SECRET, Memo
from navtropy.clicks.pages import paths_and_queries
from navtropy.clicks.sites import SiteColumn
from navtropy.clicks.urls import PageRules
from navtropy.config.input import InputSettings
from navtropy.native.hashing import keyed_hashes
from navtropy.native.texts import Texts

_URL = re.compile(rb"(?:(?:[a-zA-Z][a-zA-Z0-9+.-]*:)?//(?:[^/@]*@)?([^/]+))?(.*)", re.DOTALL)
_PORT = re.compile(r":\d*$")
_NO_PAGE_NAME = re.compile(rb"[$(]|.*[.:]|$")  # Such as `$direct`, `(none)` or `google.com`.
_NOTHING = 0, 0, 0


class ReferrerFinder:
    def __init__(self, settings: InputSettings) -> None:
        self._rules = PageRules(settings)
        self._aliases = {host.lower(): site for host, site in settings.hosts.items()}
        self._memo = Memo(np.uint64, np.uint32, np.uint16, entries=1 << 19)

    def fill(self, clicks: Records, sites: SiteColumn, urls: Texts, requests: Mask) -> None:
        """Set the clicks' `referrer` and `origin`, and add to their `marks`."""
        paths, queries = paths_and_queries(urls)
        values = [queries.parameter(name, b"&") for name in self._rules.parameters]
        hashes = sites.hashes(SECRET) ^ requests
        for texts in (paths, *values):
            hashes = keyed_hashes(SECRET, texts, hashes)

        def answer(rows: Ints) -> list[Sequence[Any]]:
            arguments: list[Iterable[Any]] = [sites.names[sites.places[rows]], requests[rows]]
            arguments += [texts[rows].tolist() for texts in (paths, *values)]
            return list(zip(*map(self._read, *arguments), strict=True))

        places, entries, columns = self._memo.get(hashes, answer)
        keys, origins, marks = (column.take(entries).take(places) for column in columns)
        clicks["referrer"], clicks["origin"] = keys, origins
        clicks["marks"] |= marks & ~(queries.present * np.uint16(BARE))

    def _read(self, site: str, requested: bool, url: bytes, *values: bytes) -> tuple[int, int, int]:
        found = _URL.fullmatch(url)
        assert found
        host, path = (found[1] or b"").decode("latin-1").lower(), found[2]
        if not host and path[:1] != b"/" and (requested or _NO_PAGE_NAME.match(path)):
            return _NOTHING
        page = self._rules.page(path or b"/", False, values)
        if not isinstance(page, str):
            return _NOTHING
        host = host.removesuffix(":443").removesuffix(":80")
        name = _PORT.sub("", host)
        name = self._aliases.get(name, name).removeprefix("www.")
        marks = OWN_HOST * (name in ("", site.removeprefix("www.")))
        marks |= BARE * (bool(host) and path in (b"", b"/"))
        marks |= FROM_SCRIPT * (requested and path.endswith((b".js", b".mjs", b".css")))
        origin = xxhash.xxh32_intdigest(f"{site} {host.removeprefix('www.')}".encode()) | 1
        return page_key(site, page), origin, marks
