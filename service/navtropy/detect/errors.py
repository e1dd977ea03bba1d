"""The test that requests have begun to fail.

Only visitors who were on one of the site's pages and followed its link or form count, each once,
which leaves out scanners. Their failures are rare events, so the likelihood ratio is Poisson's,
with the site's trials as the measure of time. A path that always fails now and then has a usual
rate like any other.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from navtropy.arrays import Mask, Record, Records
from navtropy.counts.transitions import BACKGROUND, LOOP
from navtropy.detect.cusum import QUIET, RUN, Outcome, alarm, extend
from navtropy.detect.keys import KeySet, add, combined, find
from navtropy.detect.parameters import Parameters
from navtropy.detect.visitors import first_time
from navtropy.native.index import ABSENT
from navtropy.native.kernels import kernel
from navtropy.times import SECOND

MAX_TALLIES = 2**13
BY_PATH, BY_SOURCE, BY_SITE, SCOPES = range(4)
"""Each failure is tallied three ways, since a broken template fails on thousands of paths."""
_PRIOR_FAILURES = 0.5
_KNOWN_FAILURES = 4
_LOADING = 2 * SECOND

ERROR = np.dtype(
    [
        ("time", "i8"),
        ("path", "u8"),  # Its key as a page.
        ("places", "u8", 2),  # The page that linked to it, and that page's family or 0.
        ("tallies", "u8", SCOPES),
        ("segment", "u8"),
        ("site", "i4"),
        ("visitor", "u4"),
        ("status", "u2"),
        ("method", "u1"),
        ("embedded", "?"),  # It came while its page loaded, as an image does, so it was no link.
        ("counts", "u1", SCOPES),  # Whether the visitor is new to each tally.
    ],
    align=True,
)
TALLY = np.dtype(
    [
        ("run", RUN),
        ("week_failures", "f8"),
        ("first_trials", "f8"),  # The site's trials, at the run's first failure and at its latest.
        ("last_trials", "f8"),
        ("last_failure", "i8"),
        ("site", "i4"),
        ("scope", "i4"),
    ],
    align=True,
)


class Tallies(NamedTuple):
    keys: KeySet
    rows: Records

    @classmethod
    def empty(cls) -> Self:
        return cls(KeySet.empty(MAX_TALLIES), np.zeros(MAX_TALLIES, TALLY))

    @property
    def held(self) -> Records:
        return self.rows[: self.keys.size[0]]

    def save(self) -> dict[str, Records]:
        return self.keys.save("tallies") | {"tallies": self.held.copy()}

    def restore(self, arrays: dict[str, Records]) -> None:
        self.keys.restore("tallies", arrays)
        self.held[:] = arrays["tallies"]


def harmful(failures: Records) -> Mask:
    """Which `FAILURE` records can stop a visitor. A script's GET mostly fetches a detail."""
    status, flags = failures["status"], failures["flags"]
    failed = (status >= 500) | (status == 404) | (status == 410) | (flags & LOOP != 0)
    return np.asarray(failed & ((flags & BACKGROUND == 0) | (failures["method"] != 0)))


@kernel
def note_error(error: Record, visitor: Record, site: Record) -> None:
    """Say which tallies a failure belongs to, and which of them have not counted its visitor."""
    loading = error["time"] - visitor["last_click"] <= _LOADING
    error["embedded"] = loading and error["method"] == 0 and error["status"] // 100 == 4
    kind = combined(site["key"], np.uint64(error["status"] // 100))
    source = error["places"][1] if error["places"][1] else error["places"][0]
    error["tallies"][BY_PATH] = combined(combined(kind, error["method"]), error["path"])
    error["tallies"][BY_SOURCE] = combined(kind, source)
    # Missing pages all over a site have no one cause.
    missing = error["status"] // 100 == 4
    error["tallies"][BY_SITE] = error["tallies"][BY_SOURCE] if missing else kind
    for scope in range(SCOPES):
        error["counts"][scope] = first_time(visitor, error["tallies"][scope])


@kernel
def count_error(tallies: Tallies, error: Record, site: Record, parameters: Parameters) -> bool:
    """Count a failure, and say whether it alarms."""
    alarmed = False
    for scope in range(SCOPES):
        number = find(tallies.keys, error["tallies"][scope])
        if number == ABSENT:
            number = add(tallies.keys, error["tallies"][scope])
        if number == ABSENT:
            continue
        tally = tallies.rows[number]
        tally["site"] = error["site"]
        if scope == BY_PATH and (error["embedded"] or _is_long_missing(tally, error)):
            tally["week_failures"] += _KNOWN_FAILURES / 2 if error["embedded"] else 1
            tally["last_failure"] = error["time"]
            for each in range(SCOPES):
                error["counts"][each] = 0
            return False
        if error["counts"][scope]:
            tally["scope"] = scope
            alarmed |= _extend(tally, error["time"], site, parameters)
    return alarmed


@kernel
def _is_long_missing(tally: Record, error: Record) -> bool:
    """That is no news, however many now ask for it."""
    known = tally["week_failures"] >= _KNOWN_FAILURES and tally["run"]["state"] == QUIET
    return bool(known and error["status"] // 100 == 4)


@kernel
def _extend(tally: Record, time: int, site: Record, parameters: Parameters) -> bool:
    run, trials = tally["run"], site["trials"] - tally["last_trials"]
    tally["last_trials"], tally["last_failure"] = site["trials"], time
    if time < site["ready"] or not site["threshold"]:
        tally["week_failures"] += 1
        return False
    usual = trials * (tally["week_failures"] + _PRIOR_FAILURES) / site["week_trials"]
    run["score"] *= math.exp((1 - parameters.error_rise) * usual / parameters.margin)
    if run["score"] <= 1 and run["state"] == QUIET:
        # Only a run that came to nothing is learned.
        tally["week_failures"] += run["hits"]
        tally["first_trials"], usual = site["trials"], 0
    extend(run, parameters.error_rise, Outcome(time, True, True, usual, 0.0))
    return bool(run["score"] >= site["threshold"] and alarm(run))
