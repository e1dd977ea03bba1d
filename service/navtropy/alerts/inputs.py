"""Transitions and failed requests as the detector takes them: with keys in place of numbers."""

from collections.abc import Sequence

import numpy as np

from navtropy.arrays import Floats, Ids, Keys, Records, joined
from navtropy.clicks.batch import page_key
from navtropy.counts.families import Families
from navtropy.counts.pages import PageTable
from navtropy.detect.errors import ERROR, harmful
from navtropy.detect.following import Steps
from navtropy.state.part import Part


class Inputs:
    def __init__(self, pages: PageTable, families: Families) -> None:
        self._pages, self._families = pages, families
        self.paths: dict[int, str] = {}
        """Those of the failed requests, by key."""
        self._waiting: Records = np.zeros(0, ERROR)
        self._sources: Ids = np.zeros(0, np.int32)
        self._family_keys: Keys = np.zeros(1, np.uint64)

    def family_keys(self) -> Keys:
        return self._padded_family_keys()[:-1]

    def clicks(self, transitions: Records, surprisals: Floats) -> Steps:
        targets = transitions["target"].astype(np.intp)
        families = self._families_of(targets, transitions["time"])
        return Steps(transitions, self._pages.keys[targets], families, surprisals)

    def add_failures(self, failures: Records, paths: Sequence[str]) -> None:
        linked = failures["source"] != self._pages.outside[failures["site"]]
        failures = failures[linked & harmful(failures)]
        errors = np.zeros(len(failures), ERROR)
        for name in ("time", "segment", "site", "visitor", "status", "method"):
            errors[name] = failures[name]
        errors["places"][:, 0] = self._pages.keys[failures["source"]]
        for at, (site, path) in enumerate(failures[["site", "path"]].tolist()):
            errors["path"][at] = key = page_key(self._pages.site_names[site], paths[path])
            self.paths[key] = paths[path]
        self._waiting = joined([self._waiting, errors])
        self._sources = np.concatenate([self._sources, failures["source"]])

    def errors_between(self, start: int, end: int) -> Records:
        """Take the failures before `end`. One that has come too late is moved to `start`."""
        count = int(np.maximum.accumulate(self._waiting["time"]).searchsorted(end))
        errors, self._waiting = self._waiting[:count].copy(), self._waiting[count:]
        sources, self._sources = self._sources[:count], self._sources[count:]
        if count:
            errors["time"] = np.maximum.accumulate(np.maximum(errors["time"], start))
            errors["places"][:, 1] = self._families_of(sources, errors["time"])
        return errors

    def keep_paths_of(self, *errors: Records) -> None:
        """Forget all other paths, once they are many."""
        if len(self.paths) > 2 * sum(map(len, (self._waiting, *errors))):
            keys = np.concatenate([some["path"] for some in (self._waiting, *errors)])
            self.paths = {key: self.paths[key] for key in keys.tolist()}

    def renumber(self, sites: Ids, pages: Ids) -> None:
        self._waiting = self._waiting.copy()
        self._waiting["site"], self._sources = sites[self._waiting["site"]], pages[self._sources]

    def save(self) -> Part:
        keys = np.fromiter(self.paths, np.uint64)
        arrays = {"waiting": self._waiting, "sources": self._sources, "keys": keys}
        return Part(arrays, {"paths": list(self.paths.values())})

    def restore(self, part: Part) -> None:
        self._waiting, self._sources = part.arrays["waiting"], part.arrays["sources"]
        self.paths = dict(zip(part.arrays["keys"].tolist(), part.meta["paths"], strict=True))

    def _families_of(self, pages: Records, times: Records) -> Keys:
        if not len(self._families):
            return np.zeros(len(pages), np.uint64)
        return self._padded_family_keys()[self._families.of(pages, times)]

    def _padded_family_keys(self) -> Keys:
        """With a 0 at the end, which is where `NO_FAMILY` points."""
        if len(self._family_keys) != len(self._families) + 1:
            self._family_keys = np.append(self._families.keys, np.uint64(0))
        return self._family_keys
