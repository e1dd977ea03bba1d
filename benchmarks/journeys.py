"""Links followed in a real Chromium, against those counted from a real nginx's logs."""

import argparse
import logging
import tempfile
from pathlib import Path

from tests.support.journeys import Journeys, scores
from tests.support.visits import Counted


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=10)
    parser.add_argument("--steps", type=int, default=40)
    parser.add_argument("--seed", type=int, default=11)
    parser.add_argument("--wait", action="store_true", help="really pause between steps")
    options = parser.parse_args()
    logging.disable()
    with tempfile.TemporaryDirectory() as folder:
        journeys = Journeys(Path(folder), waits=options.wait, seed=options.seed)
        journeys.make(options.people, options.steps)
        print(f"{journeys.followed.total()} links followed; steps: {dict(journeys.actions)}")
        for name in "combined.log", "navtropy.log":
            counted = Counted(journeys.log(name).encode().splitlines(keepends=True))
            found, invented = scores(journeys.followed, counted.followed)
            print(f"{name:14}{found:7.1%} counted{invented:7.1%} invented")


if __name__ == "__main__":
    main()
