"""Link counts and chart points by event time: by the minute for a day, coarser for weeks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from navtropy.arrays import Ids, Records, joined
from navtropy.native.kernels import allocating_kernel
from navtropy.state.part import Part, Parts

ROW = np.dtype(
    [
        ("link", "i4"),
        ("minute", "i4"),  # Of the hour, at which the row's bucket starts.
        ("transitions", "u4"),
        ("choices", "u4"),  # Those that comparisons rest on: see `minutes.tally`.
        ("inferred", "u4"),  # Those that were no click, but a return by Back.
    ]
)
POINT = np.dtype(
    [
        ("minute", "i8"),  # Since the epoch, at which the point ends.
        ("site", "i4"),
        ("minutes", "i4"),
        ("clicks", "f8"),
        ("sessions", "f8"),
        ("scored", "f8"),  # Moves early in a session that were scored,
        ("surprisal", "f8"),  # and the sum of their scores.
        ("entropy", "f4"),
        ("full", "i4"),  # Whether `entropy` is over a full window.
        ("low", "f4"),  # The expected band, or zeros.
        ("high", "f4"),
    ]
)
SUMMED = ("minutes", "clicks", "sessions", "scored", "surprisal")

FINE_HOURS = 26
FINE_ROWS = 2**17
"""An hour with more rows than this is kept in longer buckets, and then as a sample."""
COARSE_ROWS = 2**15


@dataclass(frozen=True, eq=False)
class Hour:
    number: int
    """Since the epoch."""
    step: int
    """The minutes in each bucket of `rows`."""
    rows: Records
    totals: Records
    """The fewest rows that are kept of the whole hour."""
    points: Records

    @classmethod
    def sealed(cls, number: int, rows: Records, points: Records, scratch: Ids) -> Self:
        """`rows` are by the minute and in time order. `scratch` has room for every link."""
        totals = _by_link(_sampled(merge_rows(rows, 60, scratch), FINE_ROWS, number))
        if len(rows) <= FINE_ROWS:
            return cls(number, 1, joined([rows]), totals, points.copy())
        for step in (5, 15):
            if len(rows := merge_rows(rows, step, scratch)) <= FINE_ROWS:
                return cls(number, step, rows, totals, points.copy())
        return cls(number, 60, totals, totals, points.copy())

    def coarse(self, scratch: Ids) -> Self:
        points = merge_points(self.points, self.points["site"])
        for step in (5, 15):
            if (
                self.step <= step
                and len(rows := merge_rows(self.rows, step, scratch)) <= COARSE_ROWS
            ):
                return type(self)(self.number, step, rows, rows, points)
        totals = _sampled(self.totals, COARSE_ROWS, self.number + 1)
        return type(self)(self.number, 60, totals, totals, points)

    def renumbered(self, links: Ids, sites: Ids) -> Self:
        """The points of a site that is gone (-1) are dropped."""
        totals, points = with_links(self.totals, links), self.points.copy()
        rows = totals if self.rows is self.totals else with_links(self.rows, links)
        points["site"] = sites[points["site"]]
        return type(self)(self.number, self.step, rows, totals, points[points["site"] >= 0])

    def between(self, start: int, end: int) -> Records:
        """The rows of every bucket that overlaps these minutes since the epoch."""
        start, end = start - self.number * 60, end - self.number * 60
        if start <= 0 and end >= 60:
            return self.totals
        minutes = self.rows["minute"]
        return self.rows.compress((minutes + self.step > start) & (minutes < end))


@allocating_kernel
def merge_rows(rows: Records, step: int, scratch: Ids) -> Records:
    """Add up the rows that share a link and a bucket of `step` minutes."""
    merged = np.empty_like(rows)
    size = 0
    for row in rows:
        minute = row["minute"] // step * step
        at = scratch[row["link"]]
        # Whatever `scratch` held is harmless, because the row that it points to is checked.
        if at < size and merged[at]["link"] == row["link"] and merged[at]["minute"] == minute:
            merged[at]["transitions"] += row["transitions"]
            merged[at]["choices"] += row["choices"]
            merged[at]["inferred"] += row["inferred"]
        else:
            merged[size] = row
            merged[size]["minute"] = minute
            scratch[row["link"]] = size
            size += 1
    return merged[:size].copy()


def merge_points(points: Records, groups: Records) -> Records:
    """One point for each group: the last of its points, with the counts of them all."""
    _, from_end, members = np.unique(groups[::-1], return_index=True, return_inverse=True)
    merged: Records = points[::-1][from_end]
    for name in SUMMED:
        merged[name] = np.bincount(members, points[name][::-1])
    return merged


def with_links(rows: Records, links: Ids) -> Records:
    """A copy with each link's new number."""
    rows = rows.copy()
    rows["link"] = links[rows["link"]]
    return rows


def _by_link(rows: Records) -> Records:
    """In this order, the many passes over an hour's totals miss the cache less."""
    keys = np.sort(rows["link"].astype(np.int64) << 32 | np.arange(len(rows)))
    return rows.take(keys & 0xFFFFFFFF)


def _sampled(rows: Records, limit: int, seed: int) -> Records:
    """At most `limit` rows whose sums are unbiased, by priority sampling.

    Busy links stay exact. Merely dropping the rare ones would inflate the shares of the rest.
    """
    if len(rows) <= limit:
        return rows
    rng = np.random.default_rng(abs(seed))
    priorities = rows["transitions"] / (1 - rng.random(len(rows)))
    threshold = np.partition(priorities, -limit - 1)[-limit - 1]
    rows = rows.compress(priorities > threshold)
    scales, rounding = np.maximum(threshold / rows["transitions"], 1), rng.random(len(rows))
    for name in ("transitions", "choices", "inferred"):
        rows[name] = rows[name] * scales + rounding
    return rows


def overlapping(hours: Iterable[Hour], start: int, end: int) -> Iterator[Hour]:
    return (hour for hour in hours if start // 60 <= hour.number and hour.number * 60 < end)


def rows_between(hours: Iterable[Hour], start: int, end: int) -> Records:
    found = (hour.between(start, end) for hour in overlapping(hours, start, end))
    return joined([np.zeros(0, ROW), *found])


class Buckets:
    """The hours that have ended and had traffic, oldest first."""

    def __init__(self, hours: Iterable[Hour] = ()) -> None:
        self.hours = {hour.number: hour for hour in hours}
        self._saved: dict[tuple[Hour, ...], Part] = {}

    def age(self, now: int, keep_days: int, scratch: Ids) -> None:
        """Call at the start of each hour."""
        if hour := self.hours.get(now - FINE_HOURS - 1):
            self.hours[hour.number] = hour.coarse(scratch)
        if now % 24 == 0:
            oldest = now - keep_days * 24
            self.hours = {number: hour for number, hour in self.hours.items() if number >= oldest}

    def save(self, now: int) -> Parts:
        """A part for each fine hour, and one for each day's coarse hours."""
        groups: dict[str, list[Hour]] = {}
        for number, hour in self.hours.items():
            name = f"hour-{number}" if number >= now - FINE_HOURS else f"day-{number // 24}"
            groups.setdefault(name, []).append(hour)
        keys = {name: tuple(hours) for name, hours in groups.items()}
        self._saved = {key: self._saved.get(key) or _to_part(key) for key in keys.values()}
        return {name: self._saved[key] for name, key in keys.items()}

    @classmethod
    def restored(cls, parts: Iterable[Part]) -> Self:
        saved = {tuple(_from_part(part)): part for part in parts}
        buckets = cls(sorted((hour for key in saved for hour in key), key=lambda h: h.number))
        buckets._saved = saved
        return buckets


def _to_part(hours: tuple[Hour, ...]) -> Part:
    arrays: dict[str, Records] = {}
    for hour in hours:
        arrays |= {f"{hour.number}.totals": hour.totals, f"{hour.number}.points": hour.points}
        if hour.rows is not hour.totals:
            arrays[f"{hour.number}.rows"] = hour.rows
    return Part(arrays, {"hours": [[hour.number, hour.step] for hour in hours]})


def _from_part(part: Part) -> Iterator[Hour]:
    for number, step in part.meta["hours"]:
        totals, points = part.arrays[f"{number}.totals"], part.arrays[f"{number}.points"]
        yield Hour(number, step, part.arrays.get(f"{number}.rows", totals), totals, points)
