"""`analyze --quick` beside DuckDB and GoAccess, and `serve` catching up on the same file.

Every figure is the CPU time of a whole process, its start included, with compiled loops cached.
It is the median of five rounds in which the programs take turns; GoAccess runs once.
"""

import argparse
import json
import math
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import Cost, catch_up, cost, shop, write_log
from navtropy.simulation.render import Renderer
from tests.support.serving import NAVTROPY, Served

DUCKDB = Path(__file__).with_name("peers") / "duckdb_entropy.py"
ROUNDS = 5


def show(name, events, spent, remark=""):
    rate = events / spent.cpu / 1e6
    print(f"  {name:28}{spent.cpu:8.2f} s{rate:7.2f}M/s{spent.peak:7.0f} MiB  {remark}", flush=True)


def median(costs):
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def quick(log, events):
    output = log.with_name("navtropy.json")
    spent = cost(*NAVTROPY, "analyze", "--quick", "--json", log, output=output)
    [site] = json.loads(output.read_text())["sites"].values()
    assert site["clicks"] == events
    return spent, site


def duckdb(log, site):
    output = log.with_name("duckdb.json")
    # One thread costs DuckDB the least CPU time.
    spent = cost(sys.executable, DUCKDB, log, 1, output=output)
    [answer] = json.loads(output.read_text())
    # SQL leaves open the order of a user's clicks within one millisecond, and there are a few.
    for key, value in answer.items():
        assert math.isclose(value, site[key], rel_tol=1e-5), (key, value, site[key])
    return spent


def serve(log, events):
    with tempfile.TemporaryDirectory() as folder, Served(Path(folder), log) as service:
        return catch_up(service, events)


def beside_duckdb(log, events):
    rounds = []
    for _ in range(ROUNDS):
        ours, site = quick(log, events)
        rounds.append((ours, duckdb(log, site), serve(log, events)))
    ours, peer, served = map(median, zip(*rounds, strict=True))
    ratios = sorted(theirs.cpu / own.cpu for own, theirs, _ in rounds)
    ratio = f"{peer.cpu / ours.cpu:.2f}x ({ratios[0]:.2f} to {ratios[-1]:.2f})"
    show("analyze --quick", events, ours, f"{site['pages']:,} pages, {site['users']:,} users")
    show("DuckDB, same entropies", events, peer, f"navtropy is {ratio}")
    show("serve, every feature on", events, served, f"{ours.cpu / served.cpu:.0%} of --quick")


def beside_goaccess(log, events):
    ours = median(quick(log, events)[0] for _ in range(ROUNDS))
    show("analyze --quick", events, ours)
    if not shutil.which("goaccess"):
        return print("  GoAccess is not installed")
    report = log.with_name("goaccess.json")
    options = ("--no-global-config", "--no-progress", "--log-format=COMBINED")
    peer = cost("goaccess", log, *options, "--output", report)
    assert json.loads(report.read_text())["general"]["valid_requests"] == events
    return show("GoAccess", events, peer, f"navtropy is {peer.cpu / ours.cpu:.1f}x")


def warm_up(folder):
    for form in Renderer.json, Renderer.combined:
        log = write_log(folder / "warm", shop(100_000), 100_000, form)
        cost(*NAVTROPY, "analyze", log)
    serve(log, 100_000)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=10_000_000)
    parser.add_argument("--log-events", type=int, help="for GoAccess, which is slow; 0 skips it")
    parser.add_argument("--pages", type=int, nargs="+", default=[50, 50_000])
    options = parser.parse_args()
    logged = options.events if options.log_events is None else options.log_events
    with tempfile.TemporaryDirectory() as name:
        warm_up(folder := Path(name))
        for pages in options.pages:
            for title, form, events, compare in (
                ("JSON lines", Renderer.json, options.events, beside_duckdb),
                ("combined log", Renderer.combined, logged, beside_goaccess),
            ):
                if events:
                    print(f"{pages:,}-page shop, {title}, {events:,} events")
                    compare(write_log(folder / "log", shop(events, pages), events, form), events)


if __name__ == "__main__":
    main()
