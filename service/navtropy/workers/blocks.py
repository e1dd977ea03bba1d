"""Saving pages in blocks, so that a commit a second does not write them all for each new one."""

import numpy as np

from navtropy.counts.pages import PageTable
from navtropy.state.part import Part, Parts

_BLOCK = 2048
_BY_PAGE = ("keys", "site_of")


class SavedPages:
    def __init__(self, pages: PageTable, saved: Parts) -> None:
        """Restores `pages`, if any were saved."""
        self._pages = pages
        self._blocks = [saved[str(number)] for number in range(len(saved) - 1)]
        if saved:
            arrays = {
                name: np.concatenate([block.arrays[name] for block in self._blocks])
                for name in _BY_PAGE
            }
            names = [name for block in self._blocks for name in block.meta["names"]]
            sites = saved["sites"]
            pages.restore(Part(sites.arrays | arrays, sites.meta | {"names": names}))
        self._names = pages.names

    def save(self) -> Parts:
        whole = self._pages.save()
        if self._names is not self._pages.names:  # They have been renumbered.
            self._names, self._blocks = self._pages.names, []
        del self._blocks[-1:]  # The last is never full.
        for start in range(_BLOCK * len(self._blocks), len(self._pages) + 1, _BLOCK):
            rows = slice(start, start + _BLOCK)
            arrays = {name: whole.arrays[name][rows].copy() for name in _BY_PAGE}
            self._blocks.append(Part(arrays, {"names": whole.meta["names"][rows]}))
        sites = Part({"outside": whole.arrays["outside"]}, {"site_names": whole.meta["site_names"]})
        return {str(number): block for number, block in enumerate(self._blocks)} | {"sites": sites}
