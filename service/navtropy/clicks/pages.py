"""The page of each record, worked out once for each distinct site and URL."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from navtropy.arrays import Ids, Ints, Keys, Mask, Records
from navtropy.clicks.batch import PageName, page_key
from navtropy.clicks.drops import Drop
from navtropy.clicks.frameworks import ask_for_data, marked_path
from navtropy.clicks.marks import DATA, PAGE
from navtropy.clicks.memo import SECRET, Memo, Verdicts
from navtropy.clicks.sites import SiteColumn
from navtropy.clicks.urls import PageRules, canonical_path, route_as_path
from navtropy.config.input import InputSettings
from navtropy.native.hashing import keyed_hashes
from navtropy.native.texts import SLASH, Texts


@dataclass
class PageNames(Sequence[PageName]):
    """Pairs are made only for the few pages that are asked about."""

    sites: Records
    pages: Records
    owners: Ids
    entries: Ids
    """Name i is `sites[owners[i]]` and `pages[entries[i]]`."""

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice | np.ndarray):
            return PageNames(self.sites, self.pages, self.owners[index], self.entries[index])
        return self.sites[self.owners[index]], self.pages[self.entries[index]]

    def __iter__(self) -> Iterator[PageName]:
        return zip(self.sites[self.owners], self.pages[self.entries], strict=True)


@dataclass
class PageColumn:
    places: Ids
    keys: Keys
    names: PageNames

    def __getitem__(self, rows: Ints) -> "PageColumn":
        """These rows, with only the pages that they use."""
        if len(rows) == len(self.places):
            return self
        places, used = self.places[rows], np.zeros(len(self.keys), np.bool_)
        used[places] = True
        places = (np.cumsum(used, dtype=np.int32) - 1)[places]
        return PageColumn(places, self.keys[used], self.names[used])


def paths_and_queries(urls: Texts) -> tuple[Texts, Texts]:
    """A fragment is left out, unless it is the route of a single-page app: `#/cart`, `#!/cart`."""
    paths = urls.until(b"?#")
    queries = urls.after(paths, 0).until(b"#")
    if (fragments := urls.after(queries, 1)).present.any():
        first = fragments.byte(0)
        routed = (first == SLASH) | (first == ord("!")) & (fragments.byte(1) == SLASH)
        if routed.any():
            return paths_and_queries(urls.rewritten(routed, route_as_path))
    return paths, queries.after(paths, 1)


class PageNamer:
    def __init__(self, settings: InputSettings) -> None:
        self._rules = PageRules(settings)
        self._memo = Memo(np.uint64, object, np.uint8, np.uint16, entries=1 << 20, text=1 << 26)
        self._kept = [re.compile(pattern) for pattern in settings.keep_paths]
        self._by_feed = Verdicts(
            lambda kind: Drop.FEED * kind.startswith((b"rss", b"atom", b"rdf"))
        )

    def find(
        self, sites: SiteColumn, paths: Texts, queries: Texts, requests: Mask
    ) -> tuple[PageColumn, Records, Records]:
        """The pages, and each row's drop and marks."""
        places, entries, (keys, names, drops, marks) = self._look_up(
            sites, paths, queries, requests
        )
        owners = np.empty(len(entries), np.int32)
        owners[places] = sites.places
        drops, marks = drops.take(entries).take(places), marks.take(entries).take(places)
        if len(rows := np.flatnonzero(queries.present & requests & (drops == 0))):
            queries = queries[rows]
            marks[rows[ask_for_data(queries)]] = DATA
            # WordPress serves a feed of any page at `?feed=rss2`.
            if (feeds := queries.parameter("feed", b"&")).present.any():
                drops[rows] = self._by_feed(feeds)
        page_names = PageNames(sites.names, names, owners, entries)
        return PageColumn(places, keys.take(entries), page_names), drops, marks

    def keys_and_marks(
        self, sites: SiteColumn, paths: Texts, queries: Texts, requests: Mask
    ) -> tuple[Keys, Records]:
        """Each row's own. All of a site's paths that are no pages have one key."""
        places, entries, (keys, _, _, marks) = self._look_up(sites, paths, queries, requests)
        return keys.take(entries).take(places), marks.take(entries).take(places)

    def _look_up(
        self, sites: SiteColumn, paths: Texts, queries: Texts, requests: Mask
    ) -> tuple[Ids, Ids, list[Records]]:
        values = [queries.parameter(name, b"&") for name in self._rules.parameters]
        hashes = sites.hashes(SECRET) ^ requests
        for texts in (paths, *values):
            hashes = keyed_hashes(SECRET, texts, hashes)

        def answer(rows: Ints) -> list[Sequence[Any]]:
            requested = requests[rows].tolist()
            meant, marks = zip(*map(self._marked, paths[rows].tolist(), requested), strict=True)
            arguments: list[Iterable[Any]] = [meant, requested]
            if values:
                arguments.append(zip(*(texts[rows].tolist() for texts in values), strict=True))
            pages = list(map(self._rules.page, *arguments))
            names = [page if isinstance(page, str) else "" for page in pages]
            drops = [0 if isinstance(page, str) else page for page in pages]
            keys = list(map(page_key, sites.names[sites.places[rows]], names))
            return [keys, names, drops, marks]

        return self._memo.get(hashes, answer)

    def _marked(self, path: bytes, requested: bool) -> tuple[bytes, int]:
        if not requested:
            return path, 0
        if self._kept and any(kept.match(canonical_path(path) or "") for kept in self._kept):
            return path, PAGE
        return marked_path(path)
