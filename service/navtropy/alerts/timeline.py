"""Everything that is counted by time, and the loop that takes it from minute to minute."""

import numpy as np

from navtropy.alerts.activity import ACTIVITY, count_activity, end_minute
from navtropy.alerts.seasonality import SEASONS, WEEK_HOURS, turn_season
from navtropy.arrays import Floats, Ids, Records, grown
from navtropy.config.alerts import AlertSettings
from navtropy.counts.buckets import POINT, ROW, Buckets, Hour, with_links
from navtropy.counts.layout import Graph, Layout
from navtropy.counts.minutes import CURSOR, Log, tally
from navtropy.counts.recent import Recent, slide
from navtropy.counts.surprisal import MoveCounts, score_moves
from navtropy.native.kernels import allocating_kernel
from navtropy.state.part import Part, Parts

_RESTLESS_HOURS = 16 * 24
"""For so long after the last click, alerts may still end and sites be forgotten."""


@allocating_kernel
def _scan(
    transitions: Records,
    links: Ids,
    until: int,
    graph: Graph,
    log: Log,
    recent: Recent,
    moves: MoveCounts,
    sites: Records,
    surprisals: Floats,
) -> tuple[int, bool]:
    cursor, at = log.cursor[0], 0
    while True:
        start = at
        at, counted_sites, counted_links = tally(log, graph.outside, transitions, links, start)
        slide(recent, graph.sources, counted_sites, counted_links)
        counted, bits = transitions[start:at], surprisals[start:at]
        score_moves(moves, graph.outside, counted, links[start:at], bits)
        count_activity(sites, graph.outside, cursor["minute"], counted, bits)
        if at == len(links) and cursor["minute"] >= until:
            return at, False
        silence = end_minute(sites, recent, log)
        cursor["minute"] += 1
        cursor["first"] = cursor["rows"]
        if silence or cursor["minute"] % 60 == 0:
            return at, True


class Timeline:
    def __init__(self, settings: AlertSettings, layout: Layout) -> None:
        self._settings = settings
        self.log = Log(
            np.zeros(1, CURSOR), np.zeros(0, ROW), np.zeros(0, POINT), np.zeros(0, np.int32)
        )
        self.buckets = Buckets()
        self.recent = Recent.empty(settings.recent_transitions)
        self.moves = MoveCounts(*np.zeros((3, 0), np.int64))
        self.sites: Records = np.zeros(0, ACTIVITY)
        self.seasons: Records = np.zeros(0, SEASONS)
        self._saved_seasons: Part | None = None
        self.fit(layout)

    @property
    def minute(self) -> int:
        """The one in progress."""
        return int(self.log.cursor["minute"][0])

    @minute.setter
    def minute(self, minute: int) -> None:
        self.log.cursor["minute"] = minute

    @property
    def empty(self) -> bool:
        """Whether time can pass without changing anything."""
        latest = next(reversed(self.buckets.hours), None)
        at_rest = latest is None or self.minute // 60 > latest + _RESTLESS_HOURS
        return at_rest and not self.log.cursor["rows"][0]

    def fit(self, layout: Layout) -> None:
        """Make room for new sites, pages and links."""
        self.layout, graph = layout, layout.graph
        self.log = self.log._replace(row_of=grown(self.log.row_of, len(graph.sources)))
        self.recent, self.moves = self.recent.fitting(graph), self.moves.fitting(graph)
        self.sites = grown(self.sites, len(graph.outside))
        self.seasons = grown(self.seasons, len(graph.outside))

    def scan(
        self, transitions: Records, links: Ids, until: int, surprisals: Floats
    ) -> tuple[int, bool]:
        """Count transitions, write their surprisals, and go on to the minute `until`.

        Returns how many it counted, and whether it stopped short: at the start of an hour, or
        because a site's silence has begun or ended.
        """
        cursor, rows, points, row_of = self.log
        rows = grown(rows, cursor["rows"][0] + len(links))
        points = grown(points, 60 * len(self.layout.graph.outside))
        self.log = Log(cursor, rows, points, row_of)
        tables = self.layout.graph, self.log, self.recent, self.moves, self.sites
        return _scan(transitions, links, until, *tables, surprisals)

    def hours(self) -> list[Hour]:
        """All that is kept, up to the last minute that has ended."""
        return [*self.buckets.hours.values(), self._open_hour()]

    def turn_hour(self) -> None:
        """Seal the hour that has ended, and set what to expect in the next."""
        now, ended = self.minute // 60, self._open_hour()
        if len(ended.rows) or len(ended.points):
            sealed = Hour.sealed(now - 1, ended.rows, ended.points, self.log.row_of)
            self.buckets.hours[now - 1] = sealed
            # Views may still be reading the old arrays.
            self.log = self.log._replace(rows=np.zeros(0, ROW), points=np.zeros(0, POINT))
            self.log.cursor[0] = (self.minute, 0, 0, 0)
        self.buckets.age(now, self._settings.keep_days, self.log.row_of)
        if now % 24 == 0:
            self.moves = self.moves.faded(self.layout.graph)

        sites = self.sites
        gone = np.flatnonzero(sites["known"] & (sites["last_click"] < (now - WEEK_HOURS) * 60))
        sites[gone], self.seasons[gone] = 0, 0
        turn_season(sites, self.seasons, now, ended.points, self._settings.learn_hours * 60)
        self._saved_seasons = None

    def rewind(self, minute: int) -> None:
        """Drop what was counted from this minute on, and open its hour again."""
        number, hours = minute // 60, self.hours()
        self.buckets = Buckets(hour for hour in hours[:-1] if hour.number < number)
        hour = next((hour for hour in hours if hour.number == number), None)
        rows = hour.rows[hour.rows["minute"] < minute % 60] if hour else np.zeros(0, ROW)
        points = hour.points[hour.points["minute"] <= minute] if hour else np.zeros(0, POINT)
        cursor = np.array([(minute, len(rows), len(rows), len(points))], CURSOR)
        self.log = Log(cursor, rows, points, self.log.row_of)
        for name in ("born", "last_click", "last_point"):
            self.sites[name] = np.minimum(self.sites[name], minute)
        self.sites["overdue"] = self.sites["silent"] = self.sites["fell_silent"] = 0

    def save(self) -> Parts:
        """Sums that follow from the rest are left out."""
        cursor = self.log.cursor[0]
        self._saved_seasons = self._saved_seasons or Part({"seasons": self.seasons.copy()})
        live = {
            "cursor": self.log.cursor.copy(),
            "rows": self.log.rows[: cursor["first"]],
            "open_rows": self.log.rows[cursor["first"] : cursor["rows"]].copy(),
            "points": self.log.points[: cursor["points"]],
            "sites": self.sites.copy(),
        }
        moves = self.moves.by_link[: len(self.layout.graph.sources)].copy()
        return self.buckets.save(self.minute // 60) | {
            "live": Part(live),
            "recent": Part({"links": self.recent.links()}),
            "moves": Part({"by_link": moves}, transient=True),
            "seasons": self._saved_seasons,
        }

    def restore(self, parts: Parts) -> None:
        """Into a new timeline."""
        live = parts["live"].arrays
        self.buckets = Buckets.restored(part for part in parts.values() if "hours" in part.meta)
        self.sites, self.seasons = live["sites"].copy(), parts["seasons"].arrays["seasons"].copy()
        self.moves = MoveCounts.of(parts["moves"].arrays["by_link"], self.layout.graph)
        rows = np.concatenate([live["rows"], live["open_rows"]])
        self._resume(live["cursor"], rows, live["points"], parts["recent"].arrays["links"])

    def renumbered(self, layout: Layout, sites: Ids, links: Ids) -> "Timeline":
        """A site that is gone is -1."""
        new, kept = Timeline(self._settings, layout), np.flatnonzero(sites >= 0)
        new.buckets = Buckets(hour.renumbered(links, sites) for hour in self.buckets.hours.values())
        new.sites[sites[kept]], new.seasons[sites[kept]] = self.sites[kept], self.seasons[kept]
        by_link = np.bincount(links, grown(self.moves.by_link, len(links))[: len(links)])
        new.moves = MoveCounts.of(by_link.astype(np.int64), layout.graph)
        rows = with_links(self.log.rows[: self.log.cursor["rows"][0]], links)
        points = self._open_hour().renumbered(links, sites).points
        new._resume(self.log.cursor, rows, points, links[self.recent.links()])
        return new

    def _open_hour(self) -> Hour:
        """At the very start of an hour, the one before, until it has been sealed."""
        cursor = self.log.cursor[0]
        rows, points = self.log.rows[: cursor["first"]], self.log.points[: cursor["points"]]
        return Hour((self.minute - bool(len(rows))) // 60, 1, rows, rows, points)

    def _resume(self, cursor: Records, rows: Records, points: Records, recent: Ids) -> None:
        graph, first = self.layout.graph, cursor["first"][0]
        self.log = Log(cursor.copy(), rows, points.copy(), self.log.row_of)
        self.log.cursor["points"] = len(points)
        self.log.row_of[rows["link"][first:]] = np.arange(first, len(rows))
        self.recent = Recent.holding(recent, self._settings.recent_transitions, graph)
        self.fit(self.layout)
