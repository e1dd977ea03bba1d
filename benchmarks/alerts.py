"""How well alerts do with default settings: false alerts, incidents found, and rate independence.

    python -m benchmarks.alerts [quiet] [incidents] [rates] [drift] [tails] [--seed N] [--runs N]

The detector was tuned on seeds below 1000.
"""

import argparse
from collections import defaultdict
from dataclasses import replace

import numpy as np

from benchmarks.alerts_peers import PEERS, Signals
from benchmarks.alerts_streams import SITES, Recorded, add_random_tails, busy_start, disturbances
from navtropy.simulation.scenario import INCIDENTS, MONDAY, Episode
from navtropy.times import DAY, HOUR, MINUTE, from_datetime
from tests.support.alerting import SITE, Rig, pushed
from tests.support.sequences import public_sessions

INCIDENT = 2 * HOUR


def replay(stream, end, peers):
    """The rig, and each detector's alert times."""
    rig, signals = Rig(), Signals()
    numbers = rig.number(stream.paths)
    for start in range(MONDAY, end, DAY):
        until = min(start + DAY, end)
        day = slice(*stream.times.searchsorted([start, until]))
        rig.feed(stream.times[day], stream.users[day], numbers[stream.pages[day]], until)
        if peers:
            signals.read(rig.alerting.view(), start, until)
    times = {"navtropy": [from_datetime(alert.started) for alert in pushed(rig.alerts)]}
    return rig, times | {name: peer(signals) for name, peer in PEERS.items() if peers}


def quiet(site, options):
    counts, duration = defaultdict(list), 29 * DAY
    for seed in range(options.seed, options.seed + max(options.runs // 5, 1)):
        episodes = disturbances(duration, np.random.default_rng(seed))
        rig, times = replay(site.stream(seed, duration, episodes), MONDAY + duration, options.peers)
        for name, found in times.items():
            counts[name].append(len(found))
        for alert in pushed(rig.alerts):
            print(f"  seed {seed}, {alert.started:%d %H:%M}, {alert.severity}: {alert.summary}")
    print(f"{site.name}, false alerts in each four weeks: {dict(counts)}")


def incidents(site, options):
    pooled = []
    for number, kind in enumerate(INCIDENTS):
        delays, tally = defaultdict(list), defaultdict(int)
        first = options.seed + number * options.runs
        for seed in range(first, first + options.runs):
            start = busy_start(seed, np.random.default_rng(seed))
            end = start + INCIDENT + 3 * HOUR
            night = Episode("night-audience", MONDAY, end - MONDAY)
            stream = site.stream(seed, end - MONDAY, [night, Episode(kind, start, INCIDENT)])
            rig, times = replay(stream, end, options.peers)
            for name, found in times.items():
                later = [(time - start) / MINUTE for time in found if time > start]
                delays[name].append(min(later, default=np.inf))
            if alerts := [a for a in pushed(rig.alerts) if from_datetime(a.started) > start]:
                alert, local = alerts[0], bool(stream.culprits)
                tally["right page first"] += local and alert.page in stream.culprits
                tally["right kind"] += alert.kind == ("transition" if local else "entropy")
                ended = from_datetime(alert.ended) if alert.ended else 0
                tally["one alert, ended after it"] += len(alerts) == 1 and ended > start + INCIDENT
        print(f"{site.name}, {kind}, of {options.runs}: {dict(tally)}")
        for name, minutes in delays.items():
            print(f"  {name}: {speed(minutes)}")
        pooled += delays["navtropy"]
    print(f"{site.name}, all {len(pooled)} incidents: {speed(pooled)}")


def speed(delays):
    found = sum(delay <= 60 for delay in delays)
    return f"{found} within an hour, median delay {np.median(delays):.0f} min"


def drift(site, options):
    """A data set in its own order, once through."""
    if isinstance(site, Recorded):
        days = len(public_sessions(site.file)) // site.sessions_per_day
        stream = replace(site, in_order=True).stream(options.seed, days * DAY)
        rig, _ = replay(stream, MONDAY + days * DAY, peers=False)
        for alert in pushed(rig.alerts):
            print(f"  {alert.started:%d %H:%M}, {alert.severity}: {alert.summary}")
        print(f"{site.name} in its own order: {len(pushed(rig.alerts))} pushed in {days} days")


def tails(site, options):
    """A quarter of the sessions gain five random pages at their end."""
    delays = []
    for seed in range(options.seed, options.seed + options.runs) if site.name == "FIFA" else ():
        rng = np.random.default_rng(seed)
        start = busy_start(seed, rng)
        stream = site.stream(seed, start + INCIDENT - MONDAY)
        add_random_tails(stream, start, rng)
        rig, _ = replay(stream, start + INCIDENT, peers=False)
        times = [from_datetime(a.started) for a in pushed(rig.alerts) if a.kind == "entropy"]
        delays.append(min(((t - start) / MINUTE for t in times if t > start), default=np.inf))
    if delays:
        print(f"{site.name}, random tails, of {len(delays)}: {speed(delays)}")


def rates(site, options):
    means, end = [], MONDAY + 30 * HOUR
    for scale in (1, 20):
        stream, rig = site.stream(options.seed, end - MONDAY, scale=scale), Rig()
        rig.feed(stream.times, stream.users, rig.number(stream.paths)[stream.pages], end)
        points = rig.alerting.view().series(SITE, end - DAY, end)
        means.append(np.mean([point.recent_entropy for point in points if point.recent_entropy]))
    print(
        f"{site.name}, recent entropy over a day: {means[0]:.3f} at 1x, {means[1]:.3f} at 20x "
        f"({means[1] / means[0] - 1:+.1%})"
    )


def main():
    parts = {"quiet": quiet, "incidents": incidents, "rates": rates, "drift": drift, "tails": tails}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--site", action="append")
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    options = parser.parse_args()
    for part in options.parts:
        for site in SITES:
            if site.name in (options.site or [site.name]):
                parts[part](site, options)


if __name__ == "__main__":
    main()
