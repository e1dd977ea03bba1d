"""The page of each record, worked out once for each distinct site and URL."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from navtropy.arrays import Ids, Ints, Keys, Mask, Records
from navtropy.clicks.batch import PageName, page_key
from navtropy.clicks.drops import Drop
from navtropy.clicks.hashing import keyed_hashes
from navtropy.clicks.memo import SECRET, Memo
from navtropy.clicks.sites import SiteColumn
from navtropy.clicks.urls import PageRules
from navtropy.config.input import InputSettings
from navtropy.formats.texts import Texts


@dataclass
class PageNames(Sequence[PageName]):
    """Pairs are made only for the few pages that are asked about."""

    sites: Records
    pages: Records

    def __len__(self) -> int:
        return len(self.pages)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return PageNames(self.sites[index], self.pages[index])
        return self.sites[index], self.pages[index]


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
        names = PageNames(self.names.sites[used], self.names.pages[used])
        return PageColumn((np.cumsum(used, dtype=np.int32) - 1)[places], self.keys[used], names)


class Pages:
    def __init__(self, settings: InputSettings) -> None:
        self._rules = PageRules(settings)
        self._memo = Memo(np.uint64, object, np.uint8, np.uint8, entries=1 << 20, text=1 << 26)

    def find(
        self, sites: SiteColumn, urls: Texts, queries: Texts, requests: Mask
    ) -> tuple[PageColumn, Records]:
        """The pages, and each row's drop. `queries` are those that were logged apart."""
        paths = urls.until(b"?#")
        queries = _queries(urls, paths).otherwise(queries)
        values = [queries.parameter(name, b"&") for name in self._rules.parameters]
        hashes = sites.hashes(SECRET)
        for texts in (paths, *values):
            hashes = keyed_hashes(SECRET, texts, hashes)

        def answer(rows: Ints) -> list[Sequence[Any]]:
            allowed = (
                [zip(*(texts[rows].tolist() for texts in values), strict=True)] if values else []
            )
            answers = map(self._rules.page, paths[rows].tolist(), *allowed)
            names, *drops = zip(*answers, strict=True)
            return [list(map(page_key, sites.names[sites.places[rows]], names)), names, *drops]

        places, (keys, names, as_event, as_request) = self._memo.get(hashes, answer)
        owners = np.empty(len(keys), np.int32)
        owners[places] = sites.places
        drops = as_event.take(places)
        if requests.any():
            drops = np.where(requests, as_request.take(places), drops)
            # WordPress serves a feed of any page at `?feed=rss2`.
            feeds = queries.parameter("feed", b"&")
            kind = feeds.byte(0), feeds.byte(1)
            named = ((kind[0] == ord("r")) & (kind[1] == ord("s"))) | (
                (kind[0] == ord("a")) & (kind[1] == ord("t"))
            )
            drops[named & requests & (drops == 0)] = Drop.FEED
        return PageColumn(places, keys, PageNames(sites.names[owners], names)), drops


def _queries(urls: Texts, paths: Texts) -> Texts:
    rest = urls.after(paths, 0).until(b"#")
    return rest.after(paths, 1)
