"""The detector of all sites: clicks and failed requests in, runs that have alarmed out."""

from bisect import bisect_left

import numpy as np

from navtropy.arrays import Ids, Ints, Keys, Records, as_bytes, grown, joined
from navtropy.clicks.segments import DIMENSIONS, split
from navtropy.detect.contexts import Contexts
from navtropy.detect.deciding import Due, Tables, decide
from navtropy.detect.errors import ERROR, Tallies
from navtropy.detect.following import Steps, follow
from navtropy.detect.learning import FIRST_HOURS, learn_hour
from navtropy.detect.parameters import DEFAULTS, Parameters
from navtropy.detect.retention import make_room
from navtropy.detect.series import Series
from navtropy.detect.sites import SITE
from navtropy.detect.trials import TRIAL, Queue
from navtropy.detect.visitors import ACTIVE, MAX_VISITORS, REMEMBERED, VISITOR
from navtropy.state.part import Part
from navtropy.times import HOUR, MINUTE, SECOND

KEPT_ERRORS = 10_000
_TESTED_DIMENSIONS = [at for at, name in enumerate(DIMENSIONS) if name != "arrival"]
"""How a visit began is a context and no series: it says who came, and not what they were served."""
_QUEUED = ACTIVE + 5 * MINUTE
"""Longer than any wait, and than any stay whose outcome still counts."""
_GAP_TRIALS = 12
"""A pause in which so many trials were to be expected is a gap in the input."""


class Detector:
    """Everything is decided at its own event time, so the sizes of batches make no difference.

    Within each hour, call `add` and `decide` in turn, and then `turn_hour`.
    """

    def __init__(self, learning: int, parameters: Parameters = DEFAULTS) -> None:
        """`learning` is how long a site is followed before it is tested."""
        self.parameters, self.learning = parameters, learning
        self.tables = Tables(np.zeros(0, SITE), Series.empty(), Contexts.empty(), Tallies.empty())
        self.time = 0
        """All that was due before this has been decided."""
        self.errors: Records = np.zeros(0, ERROR)
        """The latest that have been decided."""
        self.undecided_errors: Records = np.zeros(0, ERROR)
        self._visitors = np.zeros(MAX_VISITORS, VISITOR)
        self._queue = Queue(np.zeros(0, TRIAL), np.ones(2, np.int64))
        self._due: Due | None = None
        self._due_until = 0

    def fit(self, site_keys: Keys) -> None:
        """Make room for new sites."""
        if len(site_keys) > len(self.tables.sites):
            sites = np.zeros(len(site_keys), SITE)
            sites[: len(self.tables.sites)] = self.tables.sites
            self.tables = self.tables._replace(sites=sites)
        self.tables.sites["key"] = site_keys

    def add(self, clicks: Steps, errors: Records) -> None:
        """Neither may be earlier than `time`, nor beyond its hour."""
        self._reserve(3 * len(clicks.transitions))
        follow(clicks, errors, self._visitors, self._queue, self.tables.series, self.tables.sites)
        if len(errors):
            self.undecided_errors = joined([self.undecided_errors, _counted(errors)])
        self._due = None

    def decide(self, pause: int, until: int) -> bool:
        """Go on to `pause`, or only to an alarm, and say which. All before `until` is added."""
        if self._due is None or self._due_until != until:
            self._due, self._due_until = self._due_before(until), until
        due, before = self._due, self._due.done[1]
        self.time, alarmed = decide(due, pause, self.tables, self.learning, self.parameters)
        if count := due.done[1] - before:
            decided = self.undecided_errors[:count]
            self.errors = joined([self.errors, _counted(decided)])[-KEPT_ERRORS:]
            self.undecided_errors = self.undecided_errors[count:]
        return alarmed

    def turn_hour(self) -> None:
        learn_hour(self.tables.series, self.tables.sites, self.time // HOUR, self.parameters)
        make_room(self.tables, self.time, self.parameters)

    def in_gap(self, site: int) -> bool:
        """Whether a site's clicks have just stopped, so that every link would look dead."""
        trials = self._recent_trials
        times = trials["time"][(trials["site"] == site) & (trials["time"] < self.time)]
        if not len(times):
            return False
        recent = len(times) - times.searchsorted(times[-1] - 5 * MINUTE)
        # Logs give times to the second at best.
        pause = self.time - times[-1] - SECOND
        return bool(pause * recent / (5 * MINUTE) >= _GAP_TRIALS)

    def pending_hits(self, place: int, target: int) -> int:
        """How many have followed a link by now, in trials that are not due yet."""
        trials = self._recent_trials
        moved = trials["time"] + (trials["seconds"].astype(np.int64) + 1) * SECOND
        trials = trials.compress((trials["due"] >= self.time) & (moved <= self.time))
        there = (trials["places"] == np.uint64(place)).any(axis=1)
        return int((there & (trials["targets"] == np.uint64(target)).any(axis=1)).sum())

    def afresh(self) -> "Detector":
        """One that knows nothing, but tests a site that was ready again within a few hours."""
        new, sites = Detector(self.learning, self.parameters), self.tables.sites
        new.time = self.time
        new.fit(sites["key"])
        ready = np.maximum(sites["ready"], self.time + FIRST_HOURS * HOUR)
        new.tables.sites["ready"] = ready * (sites["ready"] > 0)
        return new

    def rewind(self, time: int) -> None:
        """Go on from an earlier time. What was learned stays, and open trials are dropped."""
        sites, series, _, tallies = self.tables
        learning = sites["ready"] > self.time
        sites["ready"] = np.where(
            learning, sites["ready"] - (self.time - time), np.minimum(sites["ready"], time)
        )
        rows, links = series.held, series.links[: len(series.held)]
        for times in (
            *(
                sites["born"],
                sites["last_trial"],
                sites["landings"]["time"],
                rows["born"],
                rows["last_trial"],
            ),
            *(rows["landings"]["time"], rows["inside"]["time"], links["born"], links["last_hit"]),
            tallies.held["last_failure"],
        ):
            np.minimum(times, time, out=times)
        self._visitors = np.zeros(MAX_VISITORS, VISITOR)
        self._queue.bounds[0] = self._queue.bounds[1]
        self.errors = self.errors[self.errors["time"] < time]
        self.time, self.undecided_errors, self._due = time, np.zeros(0, ERROR), None

    def renumber(self, sites: Ids, site_keys: Keys) -> None:
        """Follow a change of site numbers. A site that is gone is -1."""
        old, series, _, tallies = self.tables
        kept = np.flatnonzero(sites[: len(old)] >= 0)
        new = np.zeros(len(site_keys), SITE)
        new[sites[kept]], new["key"] = old[kept], site_keys
        self.tables, self._due = self.tables._replace(sites=new), None
        for records in (series.held, tallies.held, self._trials):
            records["site"] = sites[records["site"]]
        series.keys.keep(np.flatnonzero(series.held["site"] >= 0), *series[1:])
        tallies.keys.keep(np.flatnonzero(tallies.held["site"] >= 0), tallies.rows)
        self._trials["due"][self._trials["site"] < 0] = 0
        self.errors, self.undecided_errors = (
            _renumbered(errors, sites) for errors in (self.errors, self.undecided_errors)
        )

    def save(self) -> Part:
        sites, series, contexts, tallies = self.tables
        places = np.flatnonzero(self._visitors["last_click"] > max(self.time - REMEMBERED, 0))
        trials, end = joined([self._recent_trials]), self._queue.bounds[1]
        own = {
            "sites": sites.copy(),
            "places": places,
            "visitors": self._visitors.take(places),
            "trials": trials,
            "bounds": np.array([end - len(trials), end]),
            "errors": self.errors,
            "undecided_errors": self.undecided_errors.copy(),
        }
        arrays = own | series.save() | contexts.save() | tallies.save()
        return Part(arrays, {"time": self.time}, transient=True)

    def restore(self, part: Part) -> None:
        """Into a new detector."""
        arrays, self.time = part.arrays, part.meta["time"]
        self.tables = self.tables._replace(sites=arrays["sites"].copy())
        for table in (self.tables.series, self.tables.contexts, self.tables.tallies):
            table.restore(arrays)
        self._visitors[arrays["places"]] = arrays["visitors"]
        self._queue = Queue(arrays["trials"].copy(), arrays["bounds"].copy())
        self.errors, self.undecided_errors = arrays["errors"], arrays["undecided_errors"].copy()

    @property
    def _trials(self) -> Records:
        first, end = self._queue.bounds
        return self._queue.trials[: end - first]

    @property
    def _recent_trials(self) -> Records:
        """Those that may still be due, or get a late outcome."""
        trials = self._trials
        # numpy's own search would first copy the column.
        return trials[bisect_left(trials["time"], self.time - _QUEUED) :]

    def _reserve(self, room: int) -> None:
        if len(self._trials) + room > len(self._queue.trials):
            (trials, bounds), kept = self._queue, as_bytes(self._recent_trials)
            bounds[0] = bounds[1] - len(self._recent_trials)
            as_bytes(trials)[: len(kept)] = kept
            self._queue = Queue(grown(trials, 2 * int(bounds[1] - bounds[0] + room)), bounds)

    def _due_before(self, until: int) -> Due:
        trials = self._recent_trials
        times: Ints = trials["due"].copy()
        due = np.flatnonzero((times >= self.time) & (times < until))
        # Sorting numbers that hold both time and place is faster than `argsort`.
        bits = len(trials).bit_length()
        packed = np.sort(((times[due] - self.time) << bits) | due)
        trials = trials.take(packed & ((1 << bits) - 1))
        return Due(trials, _segments(trials), self.undecided_errors, np.zeros(2, np.int64))


def _segments(trials: Records) -> Ids:
    codes = trials["segment"]
    if not codes.any():
        return np.zeros((len(codes), 1), np.int32)
    segments = np.zeros((len(codes), 1 + len(_TESTED_DIMENSIONS)), np.int32)
    segments[:, 1:] = split(codes)[:, _TESTED_DIMENSIONS]
    return segments


def _counted(errors: Records) -> Records:
    return errors.compress(errors["counts"].any(axis=1))


def _renumbered(errors: Records, sites: Ids) -> Records:
    errors = errors.compress(sites[errors["site"]] >= 0)
    errors["site"] = sites[errors["site"]]
    return errors
