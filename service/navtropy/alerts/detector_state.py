"""Everything that is counted by time, and the loop that takes it from minute to minute."""

from collections.abc import Iterable

import numpy as np

from navtropy.alerts.baseline import LAG, Baseline, Skipped, Usual
from navtropy.alerts.runs import admit_rises, extend_runs
from navtropy.alerts.seasonality import HABIT, WEEK_HOURS, expect, learn_habits
from navtropy.alerts.site_drift import SITE, plot, take_pulse
from navtropy.alerts.watched_pages import WatchedPages, count_visits
from navtropy.arrays import Ids, Records, grown
from navtropy.config.alerts import AlertSettings
from navtropy.counts.buckets import POINT, ROW, Buckets, Hour, rows_between, with_links
from navtropy.counts.layout import Graph, Layout
from navtropy.counts.minutes import CURSOR, Log, tally
from navtropy.counts.recent import Recent, slide
from navtropy.native.kernels import allocating_kernel
from navtropy.state.part import Part, Parts


@allocating_kernel
def _scan(
    transitions: Records,
    links: Ids,
    at: int,
    until: int,
    pause: int,
    graph: Graph,
    log: Log,
    recent: Recent,
    usual: Usual,
    posts: WatchedPages,
    sites: Records,
) -> tuple[int, bool]:
    cursor = log.cursor[0]
    while True:
        at, counted_sites, counted_links = tally(log, graph.outside, transitions, links, at)
        slide(recent, graph.sources, counted_sites, counted_links)
        if at == len(links) and cursor["minute"] >= until:
            return at, False
        rows = log.rows[cursor["first"] : cursor["rows"]]
        visited = count_visits(posts, graph, rows, cursor["minute"])
        admit_rises(posts, usual, graph, rows)
        extend_runs(posts, visited, usual, graph, log, sites)
        alarm = take_pulse(sites, usual, graph, log)
        silence = plot(sites, recent, log)
        cursor["minute"] += 1
        cursor["first"] = cursor["rows"]
        if alarm or silence or cursor["minute"] == pause:
            return at, True


class DetectorState:
    def __init__(self, settings: AlertSettings, layout: Layout) -> None:
        self._settings = settings
        self.log = Log(
            np.zeros(1, CURSOR), np.zeros(0, ROW), np.zeros(0, POINT), np.zeros(0, np.int32)
        )
        self.buckets = Buckets()
        self.recent = Recent.empty(settings.recent_transitions)
        self.baseline = Baseline()
        self.posts = WatchedPages.empty()
        self.sites: Records = np.zeros(0, SITE)
        self.habits: Records = np.zeros(0, HABIT)
        self.skipped: Skipped = {}
        self._saved_habits: Part | None = None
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
        return not (self.buckets.hours or self.log.cursor["rows"][0])

    def fit(self, layout: Layout) -> None:
        """Make room for new sites, pages and links."""
        self.layout, graph = layout, layout.graph
        self.log = self.log._replace(row_of=grown(self.log.row_of, len(graph.sources)))
        self.recent, self.posts = self.recent.fitting(graph), self.posts.fitting(graph)
        self.baseline.fit(graph)
        self.sites = grown(self.sites, len(graph.outside))
        self.habits = grown(self.habits, len(graph.outside))

    def scan(
        self, transitions: Records, links: Ids, at: int, until: int, pause: int
    ) -> tuple[int, bool]:
        """Count transitions from `at` on, and go on to the minute `until` if that is later.

        Returns how far it got, and whether it stopped short for a review: at the start of the
        minute `pause`, which must be no later than the next hour, or because a site has alarmed.
        """
        cursor, rows, points, row_of = self.log
        rows = grown(rows, cursor["rows"][0] + len(links) - at)
        points = grown(points, 60 * len(self.layout.graph.outside))
        self.log = Log(cursor, rows, points, row_of)
        tables = self.layout.graph, self.log, self.recent, self.baseline.usual, self.posts
        return _scan(transitions, links, at, until, pause, *tables, self.sites)

    def hours(self) -> list[Hour]:
        """All that is kept, up to the last minute that has ended."""
        return [*self.buckets.hours.values(), self.open_hour(self.minute // 60)]

    def open_hour(self, number: int) -> Hour:
        cursor = self.log.cursor[0]
        rows = self.log.rows[: cursor["first"]]
        return Hour(number, 1, rows, rows, self.log.points[: cursor["points"]])

    def rows_since(self, start: int, site: int) -> Records:
        """For a review, which comes before the hour of the last minute is sealed."""
        last = (self.minute - 1) // 60
        sealed = (self.buckets.hours.get(number) for number in range(start // 60, last))
        hours = [*filter(None, sealed), self.open_hour(last)]
        return self.layout.of_site(rows_between(hours, start, self.minute), site)

    def turn_hour(self, skipped: Skipped) -> None:
        """Seal the hour that has ended, and set what to expect in the next."""
        now, graph = self.minute // 60, self.layout.graph
        ended = self.open_hour(now - 1)
        if len(ended.rows) or len(ended.points):
            sealed = Hour.sealed(now - 1, ended.rows, ended.points, self.log.row_of)
            self.buckets.hours[now - 1] = sealed
            # Views may still be reading the old arrays.
            self.log = self.log._replace(rows=np.zeros(0, ROW), points=np.zeros(0, POINT))
            self.log.cursor[0] = (self.minute, 0, 0, 0)
        self.buckets.age(now)

        sites = self.sites[: len(graph.outside)]
        gone = np.flatnonzero(sites["known"] & (sites["last_click"] < (now - WEEK_HOURS) * 60))
        self.sites[gone], self.habits[gone] = 0, 0
        learning = sites["known"] & (sites["born"] <= (now - LAG) * 60)
        learning[list(skipped.get(now - LAG, ()))] = False
        self._learn_habits(now - LAG, learning)

        self.skipped = skipped
        self.baseline.update(now, self.buckets.hours, skipped, graph)
        self.posts = self.posts.renewed(self.baseline.usual, graph)
        low, high = self.baseline.surprisal_range(now, self.buckets.hours, skipped, graph)
        expect(self.sites, self.habits, now, self._settings.learn_hours * 60, low, high)

    def accept(self, site: int, hours: Iterable[int]) -> None:
        """Learn a site's habits from hours that were passed over."""
        for number in hours:
            self._learn_habits(number, np.arange(len(self.layout.graph.outside)) == site)

    def _learn_habits(self, number: int, learning: Records) -> None:
        hour = self.buckets.hours.get(number)
        learn_habits(self.habits, number, hour.points if hour else np.zeros(0, POINT), learning)
        self._saved_habits = None

    def save(self) -> Parts:
        """Sums that follow from the rest are left out."""
        cursor = self.log.cursor[0]
        self._saved_habits = self._saved_habits or Part({"habits": self.habits.copy()})
        live = {
            "cursor": self.log.cursor.copy(),
            "rows": self.log.rows[: cursor["first"]],
            "open_rows": self.log.rows[cursor["first"] : cursor["rows"]].copy(),
            "points": self.log.points[: cursor["points"]],
            "sites": self.sites.copy(),
            "posts": self.posts.posts.copy(),
            "runs": self.posts.runs.copy(),
        }
        skipped = [[number, sorted(sites)] for number, sites in self.skipped.items()]
        return self.buckets.save(self.minute // 60) | {
            "live": Part(live, {"skipped": skipped}),
            "recent": Part({"links": self.recent.links()}),
            "habits": self._saved_habits,
        }

    def restore(self, parts: Parts) -> None:
        """Into new tables."""
        live = parts["live"].arrays
        self.buckets = Buckets.restored(part for part in parts.values() if "hours" in part.meta)
        self.sites, self.habits = live["sites"].copy(), parts["habits"].arrays["habits"].copy()
        self.skipped = {number: frozenset(sites) for number, sites in parts["live"].meta["skipped"]}
        self.posts = WatchedPages.holding(
            live["posts"].copy(), live["runs"].copy(), self.layout.graph
        )
        rows = np.concatenate([live["rows"], live["open_rows"]])
        self._resume(live["cursor"], rows, live["points"], parts["recent"].arrays["links"])

    def renumbered(self, layout: Layout, sites: Ids, links: Ids) -> "DetectorState":
        """Runs start again. A site that is gone is -1."""
        new, kept = DetectorState(self._settings, layout), np.flatnonzero(sites >= 0)
        new.buckets = Buckets(hour.renumbered(links, sites) for hour in self.buckets.hours.values())
        new.sites[sites[kept]], new.habits[sites[kept]] = self.sites[kept], self.habits[kept]
        new.skipped = {
            number: frozenset(sites[list(old)].tolist()) - {-1}
            for number, old in self.skipped.items()
        }
        rows = with_links(self.log.rows[: self.log.cursor["rows"][0]], links)
        points = self.open_hour(0).renumbered(links, sites).points
        new._resume(self.log.cursor, rows, points, links[self.recent.links()])
        new.posts = new.posts.renewed(new.baseline.usual, layout.graph)
        return new

    def _resume(self, cursor: Records, rows: Records, points: Records, recent: Ids) -> None:
        graph, first = self.layout.graph, cursor["first"][0]
        self.log = Log(cursor.copy(), rows, points.copy(), self.log.row_of)
        self.log.cursor["points"] = len(points)
        self.log.row_of[rows["link"][first:]] = np.arange(first, len(rows))
        self.recent = Recent.holding(recent, self._settings.recent_transitions, graph)
        self.fit(self.layout)
        self.baseline.update(self.minute // 60, self.buckets.hours, self.skipped, graph)
