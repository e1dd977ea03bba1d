"""Alerts on a real shop's own days: untouched, and with each main link killed in turn.

    python -m benchmarks.alerts_real [kills] [sensitivity] [--every N]

A killed link ends the session of each visitor who would have followed it. A run counts only if a
pushed alert has that link as its first evidence. `kills` takes a minute, and `sensitivity` seven.
"""

import argparse
import gzip
import math

import numpy as np
import orjson

from navtropy.detect.parameters import DEFAULTS
from navtropy.markov.chain.shifts import g_score
from navtropy.times import DAY, SECOND, from_datetime
from tests.support.alerting import Rig, alerts_of, pushed, saved
from tests.support.needs import public_data

FILES = "store-2020-11", "store-2021-01"
STARTS = 2.4, 7.6
"""In days from a file's first click."""
DEAD_FOR = 2 * DAY
LEAST_VISITORS, LEAST_SHARE = 20, 0.02


class Store:
    def __init__(self, name):
        with gzip.open(public_data(f"{name}.jsonl.gz")) as lines:
            events = [orjson.loads(line) for line in lines]
        times, users, pages = (np.array([e[key] for e in events]) for key in ("ts", "user", "page"))
        names, pages = np.unique(pages, return_inverse=True)
        self.name, self.rig = name, Rig()
        pages = self.rig.number(names.tolist())[pages]
        self.transitions, self.links = self.rig.count(times * SECOND, users, pages)
        self.times, self.sessions = self.transitions["time"], self.transitions["session"]

    def visitors(self, ids, rows=slice(None)):
        """How many sessions had each link or page."""
        pairs = np.unique(ids[rows].astype(np.int64) << 32 | self.sessions[rows])
        return np.bincount(pairs >> 32, minlength=ids.max() + 1)

    def main_links(self):
        sources, targets = self.rig.links.sources, self.rig.links.targets
        took, came = self.visitors(self.links), self.visitors(self.transitions["target"])
        days = (self.times[-1] - self.times[0]) / DAY
        inside = (sources != 0) & (targets != 0) & (sources != targets)
        main = (took >= LEAST_VISITORS * days) & (took >= LEAST_SHARE * came[sources])
        return np.flatnonzero(inside & main)

    def untouched(self):
        alerting = self.rig.another()
        alerting.add(self.transitions, self.links)
        return alerts_of(alerting)

    def killed(self, link, start):
        """The rows that are left from `start` on, and the time at which each visitor was lost."""
        rows = np.arange(*self.times.searchsorted([start, start + DEAD_FOR]))
        hits = rows[self.links[rows] == link]
        victims, firsts = np.unique(self.sessions[hits], return_index=True)
        cut = dict(zip(victims.tolist(), hits[firsts].tolist(), strict=True))
        ends = [cut.get(session, math.inf) for session in self.sessions[rows].tolist()]
        return rows[rows < ends], self.times[hits[firsts]]

    def kills(self, every):
        """For each run, the visitors lost before navtropy's alert and before a daily G-test's."""
        names, table = self.rig.pages.names, self.rig.links
        for days in STARTS:
            start, alerting = self.times[0] + int(days * DAY), self.rig.another()
            before = slice(self.times.searchsorted(start))
            alerting.add(self.transitions[before], self.links[before])
            history = saved(alerting)
            for link in self.main_links()[::every]:
                rows, losses = self.killed(link, start)
                alerting = self.rig.another(history)
                alerting.add(self.transitions[rows], self.links[rows])
                pair = names[table.sources[link]], names[table.targets[link]]
                times = [
                    from_datetime(alert.started)
                    for alert in pushed(alerts_of(alerting))
                    if [(e.source, e.target) for e in alert.evidence[:1]] == [pair]
                ]
                found = min((time for time in times if time > start), default=None)
                tested = self.g_test(link, np.concatenate([np.arange(before.stop), rows]), start)
                yield [(losses < time).sum() if time else np.inf for time in (found, tested)]

    def g_test(self, link, rows, start):
        """The first midnight at which the link's day differs from its past week, as seldom as
        chance would let it in four weeks of testing each main link."""
        page, times = self.rig.links.sources[link], self.times[rows]
        hits, trials = self.links[rows] == link, self.transitions["target"][rows] == page
        for midnight in range((start // DAY + 1) * DAY, start + DEAD_FOR, DAY):
            week, day, end = times.searchsorted([midnight - 8 * DAY, midnight - DAY, midnight])
            usual, seen = hits[week:day].sum(), trials[week:day].sum()
            counts = hits[day:end].sum(), trials[day:end].sum(), usual / seen, seen
            if g_score(*map(float, counts)) >= 13:
                return midnight
        return None


def summary(lost):
    return f"{np.mean(lost < 25):.0%} found before 25 were lost, median {np.median(lost):.0f}"


def kills(stores, every):
    for store in stores:
        alerts = store.untouched()
        print(f"{store.name}, untouched: {len(pushed(alerts))} pushed of {len(alerts)} alerts")
        for alert in alerts:
            print(f"  {alert.started:%d %H:%M} {alert.severity}: {alert.summary}")
        ours, peer = np.array(list(store.kills(every))).T
        print(f"{store.name}, {len(ours)} kills: {summary(ours)}; G-test: {summary(peer)}")


def varied(name, factor):
    """A share near 1 varies by what it lacks, and nats by the score that they stand for."""
    value = getattr(DEFAULTS, name)
    if name in ("margin", "wait"):
        return 1 - (1 - value) * factor
    return value + math.log(factor) if name == "least_evidence" else value * factor


def sensitivity(stores, every):
    for name in DEFAULTS._fields:
        for value in (varied(name, 0.5), varied(name, 2)):
            for store in stores:
                store.rig.parameters = DEFAULTS._replace(**{name: value})
            lost = np.array([run[0] for store in stores for run in store.kills(5 * every)])
            false = sum(len(pushed(store.untouched())) for store in stores)
            print(f"{name} = {value:.3g}: {summary(lost)}; {false} pushed untouched", flush=True)


def main():
    parts = {"kills": kills, "sensitivity": sensitivity}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["kills"])
    parser.add_argument("--every", type=int, default=1, help="kill only each Nth main link")
    options = parser.parse_args()
    stores = [Store(name) for name in FILES]
    for part in options.parts:
        parts[part](stores, options.every)


if __name__ == "__main__":
    main()
