"""The series that are tested: a page or a family, for everyone or a segment, and its main links."""

from typing import NamedTuple, Self

import numpy as np

from navtropy.arrays import Record, Records
from navtropy.detect.crowds import CROWD
from navtropy.detect.cusum import QUIET, RUN
from navtropy.detect.keys import KeySet, add, combined, find
from navtropy.native.index import ABSENT
from navtropy.native.kernels import kernel

MAX_SERIES = 2**14
LINKS = 24
"""The most links of one page that are tested."""
ONWARD = np.uint64(1)
"""The target of each series' first link, which stands for all: the visitor did not leave."""
STREAKS = np.uint64(1)
"""A site has two series of its own: that of its key, and that of its key with this bit flipped."""
DEAD, DROP, RISE, TESTS = range(4)
WEEK, DAY, HOURS, WEEKDAYS, PERIODS = 0, 1, 2, 26, 33
"""A link's history has a period for the past week and day, and each hour of day and weekday."""
WAITS = 44
"""Waits are counted in classes, four to each doubling of the seconds."""

SERIES = np.dtype(
    [
        ("place", "u8"),  # A page or a family; the site's (outside) for the site as a whole.
        ("family", "u8"),  # That of the page, or 0.
        ("born", "i8"),
        ("last_trial", "i8"),
        ("wait", "i8"),  # 0 until it is known.
        ("trials", "i8"),
        ("visitors", "i8"),
        ("peak", "f8"),  # The highest score of its runs.
        ("site", "i4"),
        ("segment", "i4"),  # 0 for everyone.
        ("width", "i4"),  # How many slots for links it has used.
        ("tags", "u4"),  # How many it has given out.
        ("alarmed", "?"),
        ("pooled", "?"),  # The place is a family.
        ("new_release", "?"),  # The segment has no past, so it is held to everyone's.
        ("week_trials", "f8"),
        ("week_visitors", "f8"),
        ("landings", CROWD),
        ("inside", CROWD),
        ("waits", "f4", WAITS),
    ],
    align=True,
)
LINK = np.dtype(
    [
        ("target", "u8"),  # 0 for a free slot. A segment's links are in the slots of everyone's.
        ("tag", "u4"),  # New whenever what was learned for this slot no longer holds.
        ("usual", "f4"),  # The share of trials in the past week, or 0 if it is not known yet.
        ("high", "f4"),  # The top of its range. With 0, a rise is not tested.
        ("low_factor", "f4"),  # The bottom, over everyone's `usual`. With 0, no fall is tested.
        ("usual_factor", "f4"),  # `usual`, over everyone's.
        ("threshold", "f4"),  # The score at which it alarms, or 0 for that of its site.
        ("hour_trials", "f4"),
        ("hour_hits", "f4"),
        ("week_late", "f4"),
        ("pooled", "?"),  # The target is a family.
        ("followed", "i8"),
        ("followed_deep", "i8"),  # By visitors who had made many clicks.
        ("last_hit", "i8"),
        ("born", "i8"),
        ("family", "u8"),  # That of the target, or 0.
    ],
    align=True,
)
COUNTS = np.dtype([("trials", "f4"), ("hits", "f4")])


class Series(NamedTuple):
    keys: KeySet
    rows: Records
    links: Records
    runs: Records
    """By series, link and test."""
    history: Records
    """By series, link and period."""

    @classmethod
    def empty(cls) -> Self:
        return cls(
            KeySet.empty(MAX_SERIES),
            np.zeros(MAX_SERIES, SERIES),
            np.zeros((MAX_SERIES, LINKS), LINK),
            np.zeros((MAX_SERIES, LINKS, TESTS), RUN),
            np.zeros((MAX_SERIES, LINKS, PERIODS), COUNTS),
        )

    @property
    def held(self) -> Records:
        return self.rows[: self.keys.size[0]]

    def number(self, place: int, segment: int = 0) -> int:
        return find_series(self.keys, np.uint64(place), segment)

    def save(self) -> dict[str, Records]:
        used = np.flatnonzero(self.links["target"][: len(self.held)])
        tables = {name: table.take(used, axis=0) for name, table in self._by_link().items()}
        return self.keys.save("series") | tables | {"series": self.held.copy(), "used": used}

    def restore(self, arrays: dict[str, Records]) -> None:
        self.keys.restore("series", arrays)
        self.held[:] = arrays["series"]
        for name, table in self._by_link().items():
            table[arrays["used"]] = arrays[name]

    def _by_link(self) -> dict[str, Records]:
        tables = {"links": self.links, "runs": self.runs, "history": self.history}
        return {name: table.reshape(-1, *table.shape[2:]) for name, table in tables.items()}


@kernel
def series_key(place: np.uint64, segment: int) -> np.uint64:
    return combined(place, np.uint64(segment)) if segment else place


@kernel
def find_series(keys: KeySet, place: np.uint64, segment: int) -> int:
    return find(keys, series_key(place, segment))


@kernel
def add_series(series: Series, place: np.uint64, segment: int, site: int, time: int) -> int:
    number = add(series.keys, series_key(place, segment))
    if number != ABSENT:
        row = series.rows[number]
        row["place"], row["segment"], row["site"] = place, segment, site
        row["born"] = row["last_trial"] = time
        start_link(series, number, 0, ONWARD, time)
    return number


@kernel
def start_link(series: Series, number: int, slot: int, target: np.uint64, time: int) -> Record:
    row, link = series.rows[number], series.links[number, slot]
    row["width"] = max(row["width"], slot + 1)
    link["target"], link["born"], link["last_hit"] = target, time, time
    link["followed"] = link["followed_deep"] = link["family"] = 0
    forget(series, number, slot, PERIODS)
    return link


@kernel
def forget(series: Series, number: int, slot: int, periods: int) -> None:
    """Learn a link afresh, apart from its history beyond the first so many periods."""
    row, link = series.rows[number], series.links[number, slot]
    row["tags"] += 1
    link["tag"] = row["tags"]
    link["usual"] = link["high"] = link["low_factor"] = link["usual_factor"] = 0
    link["hour_trials"] = link["hour_hits"] = link["week_late"] = link["threshold"] = 0
    for period in range(periods):
        counts = series.history[number, slot, period]
        counts["trials"] = counts["hits"] = 0
    for test in range(TESTS):
        run = series.runs[number, slot, test]
        run["score"], run["state"] = 0, QUIET


@kernel
def is_suspect(series: Series, number: int, slot: int, suspect_score: float) -> bool:
    suspect = False
    for test in range(TESTS):
        run = series.runs[number, slot, test]
        suspect |= (run["score"] >= suspect_score) | (run["state"] != QUIET)
    return suspect
