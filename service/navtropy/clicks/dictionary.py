"""Numbers for the pages of clicks that are not yet counted."""

from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np

from navtropy.arrays import Ids, Keys, Records
from navtropy.clicks.batch import ClickBatch, PageName
from navtropy.native.index import Index


class PageDictionary:
    """It has no limit, because it lives only as long as the clicks that refer to it."""

    def __init__(self) -> None:
        self.names: list[PageName] = []
        self._index = Index()

    def __len__(self) -> int:
        return len(self._index)

    @property
    def keys(self) -> Keys:
        return self._index.keys

    def name(self, page: int) -> PageName:
        return self.names[page]

    def admit(self, keys: Keys, names: Sequence[PageName]) -> Ids:
        """The number of each page."""
        numbers = self._index.add(keys)
        new = np.flatnonzero(numbers >= len(self.names))
        _, firsts = np.unique(numbers[new], return_index=True)
        self.names += [names[at] for at in new[firsts].tolist()]
        return numbers

    def number(self, batch: ClickBatch) -> Records:
        """A batch as `CLICK` records, with the pages numbered by this dictionary.

        They are taken from the batch, which is left with its plain clicks.
        """
        rows, keys, names = batch.named_rows()
        batch.detailed = None
        rows["page"] = self.admit(keys, names).take(rows["page"])
        return rows

    def frozen(self) -> Self:
        """The pages so far, for another thread to read while more are added here."""
        frozen = copy(self)
        frozen._index = copy(self._index)
        return frozen

    def reduced_to(self, used: Records) -> tuple[Self, Ids]:
        """A dictionary of these pages only, and the new number of each old one."""
        reduced, numbers, kept = type(self)(), np.zeros(len(self), np.int32), np.unique(used)
        numbers[kept] = reduced.admit(self.keys[kept], [self.names[at] for at in kept.tolist()])
        return reduced, numbers
