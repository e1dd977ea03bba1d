"""What alerts cost: CPU time of reading a file with and without them, and of the alerts alone.

python -m benchmarks.alerts_cost [--clicks N]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from navtropy.config.settings import Settings
from navtropy.runtime.file_run import FileRun
from navtropy.simulation.clicks import Clicks
from navtropy.simulation.render import Renderer
from navtropy.simulation.scenario import Scenario
from navtropy.simulation.traffic import traffic
from navtropy.times import DAY
from tests.support.alerting import Rig

CLICKS_PER_SESSION = 5.8
BATCH = 50_000


def shop(clicks, days, pages):
    sessions = int(clicks / CLICKS_PER_SESSION / days)
    return Scenario(pages=pages, sessions_per_day=sessions, users=clicks // 20, duration=days * DAY)


def seconds(function, *arguments, **options):
    started = time.process_time()
    function(*arguments, **options)
    return time.process_time() - started


def whole(clicks, pages):
    scenario = shop(clicks, 2, pages)
    with tempfile.TemporaryDirectory() as folder:
        path, renderer = Path(folder) / "clicks.jsonl", Renderer(scenario)
        with path.open("wb") as file:
            file.writelines(map(renderer.json, traffic(scenario)))
        quick, full = (seconds(FileRun, [path], Settings(), quick=flag) for flag in (True, False))
    print(
        f"{clicks:,} clicks over two days on {pages:,} pages: --quick {quick:.2f} s, "
        f"all counts and alerts {full:.2f} s ({full / quick:.2f}x)"
    )


def alone(name, scenario, sites=1):
    rig, clicks = Rig(), Clicks.merged(list(traffic(scenario)))
    numbers = np.array([rig.number(scenario.shop.paths, f"site{site}") for site in range(sites)])
    pages = numbers[clicks.users % sites, clicks.pages]
    transitions, links = rig.count(clicks.times, clicks.users, pages)
    batches = [slice(at, at + BATCH) for at in range(0, len(links), BATCH)]
    spent = sum(seconds(rig.alerting.add, transitions[batch], links[batch]) for batch in batches)
    count = len(links)
    rig.alerting.save()
    size = sum(
        array.nbytes for part in rig.alerting.save().values() for array in part.arrays.values()
    )
    save, view = (seconds(step) * 1e3 for step in (rig.alerting.save, rig.alerting.view))
    print(
        f"{name}: {count:,} transitions in {spent:.2f} s ({spent / count * 1e9:.0f} ns each), "
        f"save {save:.1f} ms, view {view:.1f} ms, "
        f"{size / 2**20:.0f} MiB saved, {len(rig.alerts)} alerts"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clicks", type=int, default=10_000_000)
    clicks = parser.parse_args().clicks
    print("Warming up:")
    whole(20_000, 50)
    print()
    whole(clicks, 2000)
    alone("50 pages", shop(clicks // 2, 2, 50))
    alone("50,000 pages", shop(clicks // 2, 2, 50_000))
    alone("1,000 sites", shop(clicks // 2, 2, 50), sites=1000)
    alone("A year of thin traffic", shop(clicks // 20, 365, 2000))


if __name__ == "__main__":
    main()
