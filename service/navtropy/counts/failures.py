"""Failed requests and redirects by the hour: from where, for what, and by how many visitors."""

from dataclasses import dataclass, field
from typing import NamedTuple

import xxhash

from navtropy.arrays import Records, joined
from navtropy.clicks.batch import OTHER
from navtropy.clicks.ordering import in_time_order
from navtropy.counts.pages import PageTable
from navtropy.counts.transitions import IN_VISIT, METHODS
from navtropy.state.part import Part, Parts
from navtropy.times import HOUR

KEPT_HOURS = 15 * 24
MOST_ROWS = 200
"""In an hour. Requests from outside a visit, which are mostly probes, may begin only half."""
MOST_VISITORS = 1000


class FailureBatch(NamedTuple):
    rows: Records
    """`FAILURE` records in time order."""
    paths: list[str]

    @classmethod
    def merged(cls, batches: "list[FailureBatch]") -> "FailureBatch":
        rows, paths, start = joined([batch.rows for batch in batches]), list[str](), 0
        for batch in batches:
            rows["path"][start : (start := start + len(batch.rows))] += len(paths)
            paths += batch.paths
        return cls(in_time_order(rows), paths)


class FailureCount(NamedTuple):
    hour: int
    """Since the epoch."""
    site: str
    source: str
    path: str
    method: str
    status: int
    requests: int
    visitors: int


@dataclass
class _Row:
    source: str = OTHER
    path: str = OTHER
    """A URL may name a person, so it is kept only once a second visitor has asked for it."""
    requests: int = 0
    visitors: set[int] = field(default_factory=set)


_Key = tuple[str, int, int, int]  # The site, a hash of the source and path, the method, the status.


class FailureTally:
    def __init__(self, pages: PageTable) -> None:
        self._pages = pages
        self._hour = 0
        self._rows: dict[_Key, _Row] = {}
        self._days: dict[int, Part] = {}

    def add(self, failures: FailureBatch) -> None:
        columns = "time", "site", "source", "path", "method", "status", "visitor", "flags"
        for time, site, source, path, method, status, visitor, flags in zip(
            *(failures.rows[name].tolist() for name in columns), strict=True
        ):
            if time // HOUR > self._hour:
                self._begin(time // HOUR)
            names = self._pages.names[source], failures.paths[path]
            link = xxhash.xxh3_64_intdigest(" ".join(names).encode(errors="replace")) >> 1
            key = self._pages.site_names[site], link, method, status
            if key not in self._rows and len(self._rows) >= MOST_ROWS // (2 - (flags & IN_VISIT)):
                key, names = (key[0], 0, method, status), (OTHER, OTHER)
                if key not in self._rows and len(self._rows) >= 2 * MOST_ROWS:
                    key = OTHER, 0, 0, status // 100 * 100
            row = self._rows.get(key) or self._rows.setdefault(key, _Row())
            row.requests += 1
            if len(row.visitors) < MOST_VISITORS:
                row.visitors.add(visitor)
            if len(row.visitors) > 1:
                row.source, row.path = names

    def rewind(self, clock: int) -> None:
        """Forget the hours after an earlier clock."""
        if self._hour > (hour := clock // HOUR):
            self._hour, self._rows = hour, {}
            self._days = {
                day: Part(meta={"counts": [row for row in part.meta["counts"] if row[0] < hour]})
                for day, part in self._days.items()
                if day <= hour // 24
            }

    def view(self) -> "FailureView":
        return FailureView(list(self._days.values()), self._counts())

    def save(self) -> Parts:
        rows = [
            (key, row.source, row.path, row.requests, list(row.visitors))
            for key, row in self._rows.items()
        ]
        days = {str(day): part for day, part in self._days.items()}
        return days | {"hour": Part(meta={"hour": self._hour, "rows": rows})}

    def restore(self, parts: Parts) -> None:
        self._days = {int(name): part for name, part in parts.items() if name != "hour"}
        self._hour = parts["hour"].meta["hour"]
        for key, source, path, requests, visitors in parts["hour"].meta["rows"]:
            self._rows[tuple(key)] = _Row(source, path, requests, set(visitors))

    def _begin(self, hour: int) -> None:
        if ended := [tuple(count) for count in self._counts()]:
            earlier = self._days.get(self._hour // 24, Part(meta={"counts": []})).meta["counts"]
            self._days[self._hour // 24] = Part(meta={"counts": earlier + ended})
        first = (hour - KEPT_HOURS) // 24
        self._days = {day: part for day, part in self._days.items() if day >= first}
        self._hour, self._rows = hour, {}

    def _counts(self) -> list[FailureCount]:
        merged: dict[tuple[str, str, str, str, int], list[_Row]] = {}
        for (site, _, method, status), row in self._rows.items():
            merged.setdefault((site, row.source, row.path, METHODS[method], status), []).append(row)
        return [
            FailureCount(
                self._hour,
                *key,
                requests=sum(row.requests for row in rows),
                visitors=len(set().union(*(row.visitors for row in rows))),
            )
            for key, rows in merged.items()
        ]


@dataclass(frozen=True)
class FailureView:
    """The tally at one moment, for any thread."""

    days: list[Part]
    current: list[FailureCount]

    def of_site(self, site: str) -> list[FailureCount]:
        """The latest hour first, and in each the most visitors first."""
        ended = (FailureCount(*count) for day in self.days for count in day.meta["counts"])
        own = (count for count in (*ended, *self.current) if count.site == site)
        return sorted(own, key=lambda count: (-count.hour, -count.visitors, count))
