"""Pages that were named under other page rules, in saved state or on their way between stages."""

import logging
from collections.abc import Iterable
from typing import Any

import numpy as np
import orjson

from navtropy.arrays import Ids, Keys
from navtropy.clicks.batch import PageName, page_key
from navtropy.clicks.renaming import Renamer
from navtropy.config.input import InputSettings
from navtropy.counts.pages import PageTable
from navtropy.state.part import Part

log = logging.getLogger(__name__)


class Naming:
    """Whatever holds page names also holds `rules`, under the key `naming` of its meta."""

    def __init__(self, settings: InputSettings, first: dict[str, Any] | None = None) -> None:
        """`first` are the rules when the state was made. They apply to what names no rules."""
        self.rules = settings.naming()
        self._settings, self._first = settings, first or self.rules
        self._renamers: dict[bytes, Renamer] = {}

    def to_part(self) -> Part:
        return Part(meta={"naming": self.rules})

    def translated(self, envelope: Part) -> Part:
        """The same envelope, with its pages renamed if its sender had other rules."""
        if renamer := self.renamer(envelope):
            envelope.arrays["keys"], envelope.meta["names"] = renamed(
                envelope.meta["names"], renamer
            )
            envelope.meta["naming"] = self.rules
        return envelope

    def renamer(self, stamp: Part | None) -> Renamer | None:
        """None if the rules are still those of this part."""
        old = stamp.meta.get("naming", self._first) if stamp else self._first
        if old == self.rules:
            return None
        if (text := orjson.dumps(old)) not in self._renamers:
            self._renamers[text] = Renamer(old, self._settings)
        return self._renamers[text]


def renamed(names: Iterable[PageName], renamer: Renamer) -> tuple[Keys, list[PageName]]:
    """The new keys and names. Several may be the same."""
    names = [(site, renamer(page)) for site, page in names]
    return np.array([page_key(*name) for name in names], np.uint64), names


def rename_table(pages: PageTable, renamer: Renamer) -> tuple[Ids, Ids]:
    """Returns the new numbers of the pages and sites."""
    names = list(map(renamer, pages.names))
    changed, numbers = sum(map(str.__ne__, names, pages.names)), pages.rename(names)
    log.info(
        "the page rules have changed: %d pages have a new name, and %d are left",
        changed,
        pages.page_limit - pages.room,
    )
    return numbers
