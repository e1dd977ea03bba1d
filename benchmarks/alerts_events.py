"""Whether each event in a simulated access log of 25,000 sessions a day gets the right alert.

    python -m benchmarks.alerts_events [EVENT...] [--seed N] [--runs N] [--script-call] [--combined]
    python -m benchmarks.alerts_events --quiet [--seed N]

The detector was tuned on seeds below 1000. Ten runs take about five minutes.
"""

import argparse
from collections import defaultdict

import numpy as np

from navtropy.simulation.access.events import EVENTS
from navtropy.simulation.access.scenario import AccessScenario
from navtropy.simulation.scenario import MONDAY, Episode
from navtropy.times import DAY, HOUR, MINUTE, SECOND, from_datetime
from tests.support.access_log import AccessRun
from tests.support.alerting import pushed

HOURS = {"thin-link-404": 24, "stories": 10, "walker": 8}
PAIRS = {"rename+post-500": 0, "dead-button-iphone+post-500": HOUR}
"""Two events, and how much later the second begins."""


def is_right(alert, event):
    links = [(link.source, link.target) for link in alert.evidence[:1]]
    if event.status:
        errors = [(error.status, error.path) for error in alert.errors[:1]]
        named = errors == [(event.status, event.path)]
        named &= event.status >= 500 or alert.page == event.page
    else:
        named = links == [(event.page, event.target)] if event.target else alert.page == event.page
    segment = alert.segment == event.segment or str(event.segment) in str(alert.segment).split()
    return alert.severity == event.severity and named and segment


def judge(history, name, start, verbose):
    """Whether the alerts were right, and the visitors lost before the last event's alert."""
    kinds = name.split("+")
    starts = [start, start + PAIRS.get(name, 0)][: len(kinds)]
    end = starts[-1] + HOURS.get(name, 3) * HOUR
    episodes = [Episode(kind, at, end - at) for kind, at in zip(kinds, starts, strict=True)]
    run = history.branch(*episodes).until(end + HOUR)
    alerts = [alert for alert in run.alerts if from_datetime(alert.started) > start]
    due = [EVENTS[kind] for kind in kinds if EVENTS[kind].severity in ("critical", "warning")]
    found = [next((a for a in pushed(alerts) if is_right(a, event)), None) for event in due]
    right = all(found) and len(pushed(alerts)) == len(due)
    if "rename" in kinds[:-1]:
        right &= len(alerts) > len(due)
    if verbose or not right:
        for alert in alerts:
            minutes = (from_datetime(alert.started) - start) / MINUTE
            print(f"  {name}, {minutes:.0f} min, {alert.severity}: {alert.summary}")
    if not due or due[-1].severity != "critical":
        return right, np.nan
    times = run.losses.lost_times(kinds[-1])
    return right, (times < from_datetime(found[-1].started)).sum() if found[-1] else np.inf


def quiet(seed):
    """Four weeks after a day of learning, with no event."""
    pauses = {f"a median pause of {n} s": {"median_pause": n * SECOND} for n in (10, 300)}
    for name, options in (pauses | {"3% of the traffic at weekends": {"weekend": 0.03}}).items():
        run = AccessRun(AccessScenario(seed=seed, script_call=True, **options), "combined")
        alerts = run.until(MONDAY + 29 * DAY).alerts
        for alert in pushed(alerts):
            print(f"  {alert.started:%a %d %H:%M} {alert.severity}: {alert.summary}")
        print(f"{name}: {len(pushed(alerts))} pushed of {len(alerts)} alerts", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", nargs="*", default=[*EVENTS, *PAIRS])
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--script-call", action="store_true")
    parser.add_argument("--combined", action="store_true", help="a format that logs no release")
    parser.add_argument("--verbose", action="store_true")
    parser.add_argument("--quiet", action="store_true", help="count false alerts instead")
    options = parser.parse_args()
    if options.quiet:
        quiet(options.seed)
        return
    results = defaultdict(list)
    for seed in range(options.seed, options.seed + options.runs):
        start = MONDAY + 2 * DAY + 9 * HOUR + int(np.random.default_rng(seed).integers(9 * HOUR))
        scenario = AccessScenario(seed=seed, script_call=options.script_call)
        history = AccessRun(scenario, "combined" if options.combined else "json").until(start)
        for name in options.events:
            if not (options.combined and "release" in name):
                results[name].append(judge(history, name, start, options.verbose))
    for name, outcomes in results.items():
        right, lost = np.array(outcomes).T
        cost = "" if np.isnan(lost[0]) else f", after {np.median(lost):.0f} lost visitors"
        print(f"{name}: right in {right.sum():.0f} of {len(right)}{cost}")


if __name__ == "__main__":
    main()
