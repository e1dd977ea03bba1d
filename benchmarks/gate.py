"""The release gate, asked again and again: python -m benchmarks.gate [RUNS]

Canaries in the simulated access log, and then times at which nothing was done to a real shop.
"""

import sys
from collections import Counter

import numpy as np

from navtropy.gate.models import Question
from navtropy.times import DAY, HOUR, MINUTE, to_datetime
from tests.support.needs import ROOT
from tests.support.releases import CANARY, NOON, SITE, as_of, released, steps_of

FIRST_SEED = 1000
STORES = sorted((ROOT.parent / "shared" / "data").glob("store-*.jsonl.gz"))


def first_times(steps, site, question, moments):
    """When each verdict was first given. Asking stops at harm."""
    first = {}
    for now in moments:
        verdict = as_of(steps, now).compare(site, question)
        first.setdefault(verdict.verdict, now)
        if verdict.harmed:
            return first, verdict.harmed[0]
    return first, None


def canaries(kind, runs):
    minutes = range(NOON + MINUTE, NOON + 2 * HOUR + 1, MINUTE)
    said, lost, cleared, links = Counter(), [], [], Counter()
    for seed in range(FIRST_SEED, FIRST_SEED + runs):
        steps, losses = released(kind, seed=seed)
        first, link = first_times(steps, SITE, CANARY, minutes)
        said.update(first.keys())
        lost.append(np.count_nonzero(losses < first["harm"]) if link else np.inf)
        cleared.append((first.get("no_harm", np.inf) - NOON) / MINUTE)
        links[link and f"{link.source} → {link.target}"] += 1
    median, ninetieth = np.quantile(lost, [0.5, 0.9], method="higher")
    print(
        f"{kind}: harm in {said['harm']} of {runs} runs, no harm at some time in {said['no_harm']}"
    )
    print(f"  visitors lost by the verdict of harm: median {median}, 90th percentile {ninetieth}")
    print(f"  minutes to no harm: median {np.median(cleared)}; links named: {dict(links)}")


def untouched(path):
    steps, said = steps_of(path), Counter()
    [site] = steps.sites
    for at in range(steps.complete_from + DAY, steps.now - 6 * HOUR, 6 * HOUR):
        question, hours = Question(at=to_datetime(at)), range(at + HOUR, at + 6 * HOUR + 1, HOUR)
        first, link = first_times(steps, site, question, hours)
        said[next(v for v in ("harm", "no_harm", "too_few") if v in first)] += 1
        if link:
            print(f"  {to_datetime(at):%Y-%m-%d %H:%M} {link.text}")
    print(f"{path.name}, asked hourly for six hours after each sixth hour: {dict(said)}")


if __name__ == "__main__":
    for kind in ("release", "dead-button-release"):
        canaries(kind, int(sys.argv[1]) if sys.argv[1:] else 200)
    for path in STORES:
        untouched(path)
