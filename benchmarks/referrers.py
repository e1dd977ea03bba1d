"""`analyze --quick` on combined logs with Referers, beside another checkout and GoAccess.

Each figure is the least CPU time of a whole process in three rounds, in which they take turns.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from benchmarks.measuring import cost, shop, write_log
from navtropy.simulation.access.render import AccessRenderer
from navtropy.simulation.access.scenario import AccessScenario
from navtropy.simulation.access.traffic import requests
from navtropy.simulation.render import Renderer
from navtropy.times import DAY
from tests.support.serving import NAVTROPY

_GOACCESS_LINES = 300_000


def logs(path, lines):
    for pages in 50, 50_000:
        write_log(path, shop(lines, pages), lines, Renderer.combined)
        yield f"page views alone, {pages:,} pages"
    scenario = AccessScenario(duration=lines * DAY // 350_000, assets=True, script_call=True)
    with path.open("wb") as file:
        file.writelines(map(AccessRenderer(scenario).combined, requests(scenario)))
    yield "with assets and script calls"


def goaccess_per_line(log):
    """It is slow, so it reads only the start."""
    with log.open("rb") as file:
        lines = [line for line, _ in zip(file, range(_GOACCESS_LINES), strict=False)]
    (start := log.with_name("start")).write_bytes(b"".join(lines))
    options = "--no-global-config", "--no-progress", "--log-format=COMBINED"
    return cost("goaccess", start, *options, "--output", log.with_name("out.json")).cpu / len(lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=3_000_000)
    parser.add_argument("--against", type=Path, help="a checkout of another version")
    options = parser.parse_args()
    commands = [NAVTROPY]
    if options.against:
        commands.append(["env", f"PYTHONPATH={options.against / 'service'}", *NAVTROPY])
    with tempfile.TemporaryDirectory() as folder:
        log, output = Path(folder, "log"), Path(folder, "report")
        for title in logs(log, options.lines):
            rounds = [
                [cost(*run, "analyze", "--quick", log, output=output).cpu for run in commands]
                for _ in range(3)
            ]
            ours, *other = map(min, zip(*rounds, strict=True))
            with log.open("rb") as file:
                lines = sum(1 for _ in file)
            line = f"{title:32}{lines:10,} lines{ours:6.2f} s"
            line += f", {ours / other[0]:.2f} times the other's" if other else ""
            if shutil.which("goaccess"):
                line += f", {goaccess_per_line(log) * lines / ours:.0f} times GoAccess's rate"
            print(line, flush=True)


if __name__ == "__main__":
    main()
