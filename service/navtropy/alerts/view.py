"""A snapshot of the time tables and alerts, which any thread may read."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from navtropy.alerts.models import (
    Alert,
    AlertSummary,
    Learning,
    MainLink,
    Point,
)
from navtropy.alerts.names import Names
from navtropy.arrays import Floats, Ints, Record, Records
from navtropy.clicks.batch import OTHER, OUTSIDE
from navtropy.counts.buckets import POINT, Hour, merge_points, overlapping, rows_between
from navtropy.counts.layout import Layout
from navtropy.detect.coverage import Coverage
from navtropy.markov.tables import Counts
from navtropy.times import HOUR, MINUTE, to_datetime

MIN_SCORED = 100


@dataclass(frozen=True)
class PeriodCounts:
    """One site's links in a period, with its pages numbered from 0, which is `(outside)`."""

    pages: list[str]
    links: Counts


@dataclass(frozen=True)
class AlertView:
    """Times are event times. Periods widen to whole buckets, and end with the last full minute."""

    layout: Layout
    names: Names
    minute: int
    learn_minutes: int
    hours: list[Hour]
    sites: Records
    ready: Ints
    """From when each site is tested, or 0 before its first trial."""
    entropies: Floats
    """NaN where there are too few transitions."""
    main_links: Coverage
    alerts: tuple[Alert, ...]
    """Of all sites and sources; those that have ended come first."""

    @property
    def clock(self) -> int:
        return self.minute * MINUTE

    @property
    def kept_from(self) -> int:
        """There are no counts by time from before this."""
        return self.hours[0].number * HOUR

    @cached_property
    def site_numbers(self) -> dict[str, int]:
        names = self.layout.site_names[: len(self.sites)]
        return {name: number for number, name in enumerate(names)}

    @cached_property
    def _alerts_by_site(self) -> dict[str | None, list[Alert]]:
        by_site = defaultdict(list)
        for alert in sorted(self.alerts, key=lambda alert: alert.started):
            by_site[alert.site].append(alert)
        return dict(by_site)

    def summary(self, site: str) -> AlertSummary:
        recent = band = surprisal = None
        if (number := self.site_numbers.get(site)) is not None:
            state = self.sites[number]
            if not np.isnan(self.entropies[number]):
                recent = float(self.entropies[number])
            if state["band"][1]:
                band = tuple(state["band"].tolist())
            if state["recent_scored"] >= MIN_SCORED:
                surprisal = float(state["recent_surprisal"] / state["recent_scored"])
        return AlertSummary(
            recent_entropy=recent,
            recent_entropy_band=band,
            recent_surprisal=surprisal,
            learning=self.learning(site),
            alerts=self._alerts_by_site.get(site, []),
        )

    def coverage(self, site: str, limit: int | None = None) -> list[MainLink]:
        """The site's main links, the most followed first."""
        links = self.main_links.of_site(self.site_numbers.get(site, -1))[:limit]
        names = self.names.places([*links["place"].tolist(), *links["target"].tolist()])
        alerts = {
            (evidence.source, evidence.target): alert.id
            for alert in self._alerts_by_site.get(site, [])
            if not alert.ended
            for evidence in alert.evidence
        }
        pairs = [
            (names[place], names[target]) for place, target in links[["place", "target"]].tolist()
        ]
        return [
            _main_link(link, *pair, alerts.get(pair))
            for link, pair in zip(links, pairs, strict=True)
            if OTHER not in pair
        ]

    def counted(self, start: int, end: int) -> tuple[int, int] | None:
        """The period that `links` really counts for this one. None if nothing of it is kept."""
        first, last = _minutes(start, end)
        first, last = max(first, self.kept_from // MINUTE), min(last, self.minute)
        steps = {hour.number: hour.step for hour in self.hours}
        first -= first % steps.get(first // 60, 1)
        last += -last % steps.get((last - 1) // 60, 1)
        return (first * MINUTE, last * MINUTE) if first < last else None

    def series(self, site: str, start: int, end: int, limit: int = 500) -> list[Point]:
        """At most `limit` points, oldest first. There are none where there was no traffic."""
        number, first, last = self.site_numbers.get(site, -1), *_minutes(start, end)
        found = (h.points[h.points["site"] == number] for h in overlapping(self.hours, first, last))
        points = np.concatenate([np.zeros(0, POINT), *found])
        points = points[(points["minute"] > first) & (points["minute"] <= last)]
        if len(points) > limit:
            offsets = points["minute"] - points["minute"][0]
            points = merge_points(points, offsets * limit // (offsets[-1] + 1))
        return [_point(point) for point in points]

    def links(self, site: str, start: int, end: int) -> PeriodCounts:
        rows, graph = self.rows(site, start, end), self.layout.graph
        if not len(rows):
            return PeriodCounts([OUTSIDE], sparse.csr_array((1, 1), dtype=np.int64))
        sources, targets = graph.sources[rows["link"]], graph.targets[rows["link"]]
        outside, seen = graph.outside[self.site_numbers[site]], np.zeros(len(graph.site_of), bool)
        seen[sources] = seen[targets] = True
        seen[outside] = False
        states = np.cumsum(seen) * seen
        pages = [OUTSIDE, *(self.layout.names[page] for page in np.flatnonzero(seen).tolist())]
        entries = rows["transitions"].astype(np.int64), (states[sources], states[targets])
        return PeriodCounts(pages, sparse.csr_array(entries, shape=(len(pages), len(pages))))

    def last_click(self, site: str) -> int | None:
        """The minute in which it came. None once the site has been still for a week."""
        number = self.site_numbers.get(site)
        if number is None or not self.sites["known"][number]:
            return None
        return int(self.sites["last_click"][number]) * MINUTE

    def learning(self, site: str) -> Learning:
        number = self.site_numbers.get(site, len(self.ready))
        if number >= len(self.ready) or not self.ready[number]:
            return Learning(ready=False, progress=0)
        left = int(self.ready[number]) // MINUTE - self.minute
        return Learning(
            ready=left <= 0,
            progress=min(max(1 - left / self.learn_minutes, 0), 1),
            ready_at=to_datetime(self.ready[number]),
            tested_links=int(np.isfinite(self.main_links.of_site(number)["lost"]).sum()),
        )

    def rows(self, site: str, start: int, end: int) -> Records:
        rows = rows_between(self.hours, *_minutes(start, end))
        return self.layout.of_site(rows, self.site_numbers.get(site, -1))


def _minutes(start: int, end: int) -> tuple[int, int]:
    return start // MINUTE, -(-end // MINUTE)


def _main_link(link: Record, source: str, target: str, alert: str | None) -> MainLink:
    tested = bool(np.isfinite(link["lost"]))
    state = "minor" if link["minor"] else "normal"
    fields = {
        "share": link["share"],
        "low": link["low"] if tested else None,
        "high": link["high"] if tested else None,
        "visitors_per_day": link["per_day"],
        "state": "changed" if alert else state if tested else "learning",
        "visitors_to_notice": link["lost"] if tested else None,
        "minutes_to_notice": link["lost"] / link["per_day"] * 24 * 60 if tested else None,
    }
    return MainLink.model_validate({"from": source, "to": target, "alert": alert} | fields)


def _point(point: Records) -> Point:
    value, banded = float(point["entropy"]), bool(point["high"])
    return Point(
        time=to_datetime(point["minute"] * MINUTE),
        minutes=max(int(point["minutes"]), 1),
        clicks=int(point["clicks"]),
        recent_entropy=value if point["full"] else None,
        provisional_entropy=None if point["full"] else value or None,
        low=float(point["low"]) if banded else None,
        high=float(point["high"]) if banded else None,
        surprisal=float(point["surprisal"] / point["scored"]) if point["scored"] else None,
    )
