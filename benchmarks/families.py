"""What families and segments cost: CPU time of a file run over a simulated access log."""

import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from navtropy.clicks.segmenting import SegmentFinder
from navtropy.config.settings import Settings
from navtropy.counts.families import Families
from navtropy.runtime.file_run import FileRun
from navtropy.simulation.access.render import AccessRenderer
from navtropy.simulation.access.scenario import AccessScenario
from navtropy.simulation.access.traffic import requests

PARTS = {"families": (Families, "add"), "segments": (SegmentFinder, "find")}


def timed(function, spent, name):
    def wrapper(*arguments):
        started = time.thread_time()
        result = function(*arguments)
        spent[name] += time.thread_time() - started
        return result

    return wrapper


def measure(log):
    spent, started = dict.fromkeys(PARTS, 0.0), time.process_time()
    with ExitStack() as patches:
        for name, (owner, method) in PARTS.items():
            wrapper = timed(getattr(owner, method), spent, name)
            patches.enter_context(patch.object(owner, method, wrapper))
        pages = FileRun([log], Settings()).status().tables["pages"]
    total = time.process_time() - started
    shares = ", ".join(f"{name} {part:.3f} s ({part / total:.0%})" for name, part in spent.items())
    return f"{pages:,} pages: {total:.2f} s in all; {shares}"


def main():
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "access.log")
        for products, sessions in ((5000, 25_000), (50_000, 250_000)):
            scenario = AccessScenario(products=products, sessions_per_day=sessions)
            with log.open("wb") as file:
                file.writelines(map(AccessRenderer(scenario).combined, requests(scenario)))
            measure(log)
            print(f"{sessions:,} sessions, {measure(log)}")


if __name__ == "__main__":
    main()
