"""The cloned model against fixed orders 1 to 3 on public sessions, and its speed against pathpy.

pathpy2 2.2.0 installs a package named `tests`, which would hide ours. Give it an environment of its
own, and name that environment's python in PATHPY_PYTHON. On FIFA both get 2,000 sessions, for time.
"""

import json
import math
import os
import subprocess
import time
from collections import Counter, defaultdict

from navtropy import Chain
from navtropy.markov.cloning.automaton import Automaton
from navtropy.markov.cloning.clones import clone
from tests.support.sequences import count_histories, page_names, public_sessions

DISCOUNT = 0.75
PATHPY = """
import collections, json, sys, time, pathpy
pathpy.utils.Log.set_min_severity(pathpy.utils.Severity.ERROR)
sessions = json.load(sys.stdin)
started = time.process_time()
paths = pathpy.Paths()
paths.max_subpath_length = 3
for session, count in collections.Counter(map(tuple, sessions)).items():
    paths.add_path(session, frequency=count)
pathpy.MultiOrderModel(paths, max_order=3)
print(time.process_time() - started)
"""


def fixed_order(histories, order):
    """Held-out log loss and states, by dictionaries and with the same smoothing as the clones."""
    columns = (histories.contexts, histories.targets, histories.fitted, histories.held_out)
    rows = list(zip(*(column.tolist() for column in columns), strict=True))

    def endings(context):
        known = context.index(0) + 1 if 0 in context else order
        return [tuple(context[:length]) for length in range(1, min(order, known) + 1)]

    followers, views, states = defaultdict(Counter), Counter(), set()
    for context, target, fitted, _ in rows:
        if fitted:
            views[target] += fitted
            states.add(endings(context)[-1])
            for ending in endings(context):
                followers[ending][target] += fitted
    totals = {ending: seen.total() for ending, seen in followers.items()}
    bits, spread = 0.0, views.total() + len(views) + 1
    for context, target, _, held_out in rows:
        if held_out:
            chance = (views[target] + 1) / spread
            for ending in filter(totals.get, endings(context)):
                seen = followers[ending]
                kept = max(seen[target] - DISCOUNT, 0) + DISCOUNT * len(seen) * chance
                chance = kept / totals[ending]
            bits -= held_out * math.log2(chance)
    return bits / histories.held_out.sum(), len(states)


def quality(name, sessions):
    """Every fifth session is held out, for all the models alike."""
    histories, pages = count_histories(sessions), len(page_names(sessions))
    settings = Chain.from_sessions([]).settings
    cloning = clone(histories, pages, settings.order, settings.gamma)
    states = len(Automaton(cloning.clones.tree, histories).tree)
    fixed = [fixed_order(histories, order) for order in (1, 2, 3)]
    shown = ", ".join(f"{loss:.4f} ({count:,})" for loss, count in fixed)
    print(
        f"{name}: orders 1 to 3 {shown}; cloned {cloning.log_loss:.4f} ({states:,}), "
        f"{states / min(fixed)[1]:.1%} of the best one's states"
    )


def speed(name, sessions, python):
    started = time.process_time()
    model = Chain.from_sessions(sessions).model
    ours = time.process_time() - started
    peer = float(
        subprocess.check_output([python, "-c", PATHPY], input=json.dumps(sessions).encode())
    )
    print(
        f"{name}, {len(sessions):,} sessions to a model of {model.states:,} states: navtropy "
        f"{ours:.2f} CPU-s, pathpy {peer:.1f} CPU-s, {peer / ours:.0f} times as fast"
    )


def main():
    msnbc, fifa = public_sessions("msnbc"), public_sessions("fifa98")
    quality("MSNBC, first 200,000", msnbc[:200_000])
    quality("MSNBC", msnbc)
    quality("FIFA", fifa)
    if python := os.environ.get("PATHPY_PYTHON"):
        speed("MSNBC", msnbc, python)
        speed("FIFA", fifa[:2_000], python)
    else:
        print("Speed is not compared: PATHPY_PYTHON is not set.")


if __name__ == "__main__":
    main()
