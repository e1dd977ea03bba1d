"""Reading the tests' runs, and the few ways in which an alert changes them."""

import math
from collections.abc import Iterable

import numpy as np

from navtropy.arrays import Mask
from navtropy.detect.cusum import ALARMED, QUIET, REPORTED
from navtropy.detect.deciding import Tables
from navtropy.detect.series import DAY, DEAD, HOURS, ONWARD, RISE, STREAKS, WEEKDAYS, forget
from navtropy.detect.signals import PageFacts, Reading, RunCounts, Signal
from navtropy.native.index import ABSENT
from navtropy.times import HOUR


class Readings:
    def __init__(self, tables: Tables, suspicion: float) -> None:
        self._sites, self._series, _, self._tallies = tables
        self._suspect_score = math.exp(suspicion)

    def take_alarms(self) -> list[Reading]:
        """The runs that have alarmed since the last call. They stay marked until `release`."""
        rows, runs = self._series.held, self._series.runs
        alarms = []
        for number in np.flatnonzero(rows["alarmed"]).tolist():
            rows["alarmed"][number] = False
            for slot, test in np.argwhere(runs[number]["state"] == ALARMED).tolist():
                runs["state"][number, slot, test] = REPORTED
                alarms.append(self._reading(number, slot, test))
        return alarms

    def of(self, signal: Signal) -> Reading | None:
        found = self._locate(signal)
        return self._reading(*found, signal.test) if found else None

    def links(self, place: int, test: int) -> list[Reading]:
        """One for each link that everyone's series has."""
        number = self._series.number(place)
        if number == ABSENT:
            return []
        slots = np.flatnonzero(self._series.links["target"][number]).tolist()
        return [self._reading(number, slot, test) for slot in slots]

    def suspects(self, place: int, family: int) -> list[Reading]:
        """In all segments: on a page and on its family, or on a family and on all its pages."""
        rows, runs = self._series.held, self._series.runs
        near: Mask = (
            (rows["place"] == place) | (rows["place"] == family) | (rows["family"] == place)
        )
        numbers = np.flatnonzero(near & (rows["peak"] >= self._suspect_score))
        found = np.argwhere(runs["score"][numbers] >= self._suspect_score).tolist()
        return [self._reading(int(numbers[at]), slot, test) for at, slot, test in found]

    def wandering(self, site: int) -> list[Reading]:
        """Of the site's two series of moves: see `wandering`."""
        key = int(self._sites["key"][site])
        signals = (Signal(place, 0, int(ONWARD), RISE) for place in (key, key ^ int(STREAKS)))
        return list(filter(None, map(self.of, signals)))

    def page(self, place: int) -> PageFacts | None:
        number = self._series.number(place)
        if number == ABSENT:
            return None
        row = self._series.rows[number]
        born, family, visitors, trials = row[["born", "family", "visitors", "trials"]].item()
        return PageFacts(
            born, family, visitors, trials, int(self._series.links["followed"][number, 0])
        )

    def alike(self, lead: Reading, since: int) -> list[Signal]:
        """The suspects on a link at any level, and links to its target: suspect, or long unused."""
        signal, targets = lead.signal, (lead.signal.target, lead.target_family, int(ONWARD))
        near = self.suspects(signal.place, lead.family)
        found = [r.signal for r in near if r.quiet and r.signal.target in targets]
        if signal.falls and not signal.onward:
            rows, links = self._series.held, self._series.links[: len(self._series.held)]
            numbers, slots = np.nonzero(links["target"] == signal.target)
            runs = self._series.runs[numbers, slots]
            fallen = links["last_hit"][numbers, slots] < since
            fallen |= runs["score"][:, DEAD] >= self._suspect_score
            fallen &= (runs["state"] == QUIET).all(axis=1)
            series = rows[["place", "segment"]][numbers[fallen]].tolist()
            found += [signal._replace(place=place, segment=segment) for place, segment in series]
        return found

    def hold(self, signal: Signal) -> None:
        """Keep a run going, and its link from being learned, as if it had alarmed."""
        if found := self._locate(signal):
            self._series.runs["state"][*found, signal.test] = REPORTED

    def release(self, signals: Iterable[Signal]) -> None:
        """Start the runs of these links again. What they saw is not learned."""
        for found in filter(None, map(self._locate, signals)):
            runs = self._series.runs[found]
            runs["score"], runs["state"] = 0, QUIET

    def postpone(self, alarm: Signal) -> None:
        """Let a run go on as if it had not alarmed yet."""
        if found := self._locate(alarm):
            self._series.runs["state"][*found, alarm.test] = QUIET

    def restart(self, alarm: Signal) -> None:
        """Start one run again. An alert may hold the link's others."""
        if found := self._locate(alarm):
            run = self._series.runs[*found, alarm.test]
            run["score"], run["state"] = 0, QUIET

    def restart_site(self, site: int) -> None:
        """Start again all of a site's runs that no alert holds."""
        numbers = np.flatnonzero(self._series.held["site"] == site)
        runs = self._series.runs
        runs["score"][numbers] *= runs["state"][numbers] != QUIET

    def accept(self, signals: Iterable[Signal]) -> None:
        """Learn these links afresh. Their old shares stay within their range for some weeks."""
        for found in filter(None, map(self._locate, signals)):
            forget(self._series, *found, DAY + 1)

    def accept_at(self, reading: Reading, end: int) -> None:
        """Take a run's share as usual for these hours of the day, and for these weekdays."""
        if found := self._locate(reading.signal):
            hours = np.arange(reading.start // HOUR, end // HOUR + 1)
            periods = HOURS + hours % 24 if len(hours) < 24 else WEEKDAYS + hours // 24 % 7
            history = self._series.history[found]
            row = self._series.rows[found[0]]
            trials = reading.visitors * row["week_trials"] / max(row["week_visitors"], 1)
            history["trials"][periods], history["hits"][periods] = trials, reading.hits

    def take_error_alarms(self) -> list[tuple[int, int, int]]:
        """The site, key and start of each tally that has alarmed, the narrowest first."""
        rows = self._tallies.held
        numbers = np.flatnonzero(rows["run"]["state"] == ALARMED)
        numbers = numbers[np.argsort(rows["scope"][numbers], kind="stable")]
        rows["run"]["state"][numbers] = REPORTED
        columns = rows["site"], self._tallies.keys.held, rows["run"]["start"]
        return list(zip(*(column[numbers].tolist() for column in columns), strict=True))

    def failures(self, tally: int) -> RunCounts | None:
        number = self._tallies.keys.number(tally)
        if number == ABSENT:
            return None
        row = self._tallies.rows[number]
        trials = float(self._sites["trials"][row["site"]] - row["first_trials"])
        return RunCounts(int(row["run"]["hits"]), float(row["run"]["expected"]), trials)

    def hold_tally(self, tally: int) -> None:
        if (number := self._tallies.keys.number(tally)) != ABSENT:
            self._tallies.rows["run"]["state"][number] = REPORTED

    def release_tallies(self, tallies: Iterable[int], *, learn: bool) -> None:
        for tally in set(tallies):
            if progress := self.failures(tally):
                row = self._tallies.rows[self._tallies.keys.number(tally)]
                if learn:
                    rate = progress.hits / max(progress.exposure, 1)
                    row["week_failures"] += rate * self._sites["week_trials"][row["site"]]
                row["run"] = 0

    def _locate(self, signal: Signal) -> tuple[int, int] | None:
        number = self._series.number(signal.place, signal.segment)
        if number == ABSENT:
            return None
        slots = np.flatnonzero(self._series.links["target"][number] == signal.target)
        return (number, int(slots[0])) if len(slots) else None

    def _reading(self, number: int, slot: int, test: int) -> Reading:
        row, link = self._series.rows[number], self._series.links[number, slot]
        run = self._series.runs[number, slot, test].item()
        score, start, expected, sure, stranded, hits, visitors, state = run
        usual = link["usual"] or link["usual_factor"] * self._everyones_share(
            int(row["place"]), slot
        )
        return Reading(
            signal=Signal(int(row["place"]), int(row["segment"]), int(link["target"]), test),
            site=int(row["site"]),
            nats=math.log(max(score, 1)),
            start=start,
            visitors=visitors,
            hits=hits,
            expected=expected,
            sure=sure,
            stranded=stranded,
            quiet=state == QUIET,
            usual=min(float(usual * row["week_trials"] / max(row["week_visitors"], 1)), 1),
            family=int(row["family"]),
            target_family=int(link["family"]),
            families=int(row["pooled"]) + int(link["pooled"]),
            born=int(link["born"]),
            followed=int(link["followed"]),
            followed_deep=int(link["followed_deep"]),
        )

    def _everyones_share(self, place: int, slot: int) -> float:
        return float(self._series.links["usual"][self._series.number(place), slot])
