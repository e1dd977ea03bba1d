"""Every command, source, format and API route, on input of one size and of ten times that size.

Figures are the CPU seconds and peak MiB of the whole process. A route's is the time that its
first request takes. A row is marked where the larger input costs over twelve times as much; `!`
is for the whole cost, and `?` for the cost beyond that of a tiny input.
"""

import argparse
import contextlib
import gzip
import os
import re
import shutil
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path
from urllib.parse import quote

import polars as pl

from benchmarks.measuring import Cost, catch_up, cost, memory
from benchmarks.shapes import SHAPES, events_of
from navtropy.config.kafka import KafkaSettings
from navtropy.sources.kafka.producer import produce
from navtropy.times import to_datetime
from tests.support.kafka import Broker
from tests.support.logs import FORMATS
from tests.support.serving import NAVTROPY, Served

TINY = 1000
MOST = 12
NOISE = Cost(cpu=0.1, peak=10)
COMMANDS = (
    "analyze --quick", "analyze", "analyze --json", f"analyze --html {os.devnull}",
    "export edges", "export pages", "export users", "check",
)  # fmt: skip


class Table:
    def __init__(self, folder, events, only):
        self.folder, self.sizes, self._only = folder, (events, 10 * events), only

    def wants(self, name):
        return re.search(self._only, name)

    def log(self, shape, events):
        path = self.folder / f"{shape} {events}.jsonl"
        if not path.exists():
            events_of(shape, events).write_ndjson(path)
        return path

    def row(self, name, measure):
        """`measure` takes a number of events. Its first, tiny run also compiles what it needs."""
        if self.wants(name):
            measure(TINY)
            show(name, *map(measure, (TINY, *self.sizes)))


def show(name, tiny, small, large):
    cells = []
    for base, one, ten, noise, digits in zip(tiny, small, large, NOISE, (2, 0), strict=True):
        beyond = (ten - base) / max(one - base, noise)
        mark = "!" if ten > MOST * max(one, noise) else "?" if beyond > MOST else " "
        cells.append(f"{one:8.{digits}f}{ten:8.{digits}f}{ten / one:6.1f}x{mark}")
    print(f"{name:58}", *cells, flush=True)


def commands(table):
    def run(command, shape, events):
        return cost(*NAVTROPY, *command.split(), table.log(shape, events))

    for shape in SHAPES:
        for command in COMMANDS:
            table.row(
                f"{command.removesuffix(f' {os.devnull}')}: {shape}", partial(run, command, shape)
            )
    simulate = (*NAVTROPY, "simulate", "--sessions-per-day")
    table.row("simulate", lambda events: cost(*simulate, events // 6))


def formats(table):
    def read(name, events):
        path, config, frame = table.folder / "log", table.folder / "toml", events_of("shop", events)
        form = FORMATS.get(name, FORMATS["combined"])
        if name == "parquet":
            frame.write_parquet(path)
        else:
            user = pl.col("user").str.slice(1).cast(int)
            data = form.write(frame.select(pl.col("ts") // 1000, user, "page").iter_rows())
            path.write_bytes(gzip.compress(data, 1) if name == "gzip" else data)
        config.write_text(f"input.log_format = '{form.log_format}'" if form.log_format else "")
        return cost(*NAVTROPY, "analyze", "--quick", "--config", config, path)

    for name in [*FORMATS, "gzip", "parquet"]:
        table.row(f"format: {name}", partial(read, name))


@contextlib.contextmanager
def serving(source, **options):
    with tempfile.TemporaryDirectory() as name, Served(Path(name), source, **options) as service:
        service.wait_until_ready()
        yield service


def sources(table):
    def lines(events):
        return table.log("shop", events).read_bytes().splitlines(keepends=True)

    def piped(events):
        with serving("-", stdin=subprocess.PIPE) as service:
            service.process.stdin.writelines(lines(events))
            service.process.stdin.flush()
            return catch_up(service, events)

    def trickled(events):
        with tempfile.NamedTemporaryFile(buffering=0) as file, serving(file.name) as service:
            for line in lines(events):
                file.write(line)
            return catch_up(service, events)

    def posted(each, share, events):
        waiting = lines(events)[: events // share]
        with serving("http") as service:
            for start in range(0, len(waiting), each):
                body = b"".join(waiting[start : start + each])
                service.client.post("/api/v1/events", content=body).raise_for_status()
            return catch_up(service, len(waiting))

    def consumed(broker, events):
        url = broker.url(broker.topic(1))
        produce(url, KafkaSettings(), ((None, line) for line in lines(events)))
        with serving(url) as service:
            return catch_up(service, events)

    table.row("source: standard input", piped)
    table.row("source: file, one event a write", trickled)
    table.row("source: http, 1,000 events a request", partial(posted, 1000, 1))
    table.row("source: http, one event a request (1/500 as many)", partial(posted, 1, 500))
    if table.wants(name := "source: kafka, one event a record") and shutil.which("java"):
        with Broker(table.folder) as broker:
            table.row(name, partial(consumed, broker))


def requests(service, frame):
    """Every GET in the OpenAPI document and beside it, and last an erasure."""
    site, user, page, _ = frame.row(-len(frame) // 50)
    first, middle, last = (to_datetime(frame["ts"][n] * 1000) for n in (0, len(frame) // 2, -1))
    values = {"page": page, "text": page[-4:], "before_start": first, "before_end": middle}
    values |= {"after_start": middle, "after_end": last, "start": first, "end": last}
    routes = {"/": {"get": {}}, "/metrics": {"get": {}}}
    routes |= service.client.get("/openapi.json").json()["paths"]
    for method in "get", "delete":
        for route, methods in routes.items():
            if method in methods:
                needed = [p for p in methods[method].get("parameters", ()) if p["required"]]
                query = {p["name"]: str(values[p["name"]]) for p in needed if p["in"] == "query"}
                path = route.format(site=quote(site), user=user, alert=0, alert_id=0)
                yield f"{method.upper()} {route.removeprefix('/api/v1')}", method, path, query


def served(table, shape, events):
    with serving(table.log(shape, events)) as service:
        costs = {"serve": catch_up(service, events)}
        frame = pl.read_ndjson(table.log(shape, events))
        for name, method, path, query in requests(service, frame):
            began = time.perf_counter()
            reply = service.client.request(method, path, params=query, timeout=600)
            costs[name] = Cost(time.perf_counter() - began, memory(service))
            if not reply.is_success:
                print(f"{name}: {shape}, {events:,} events: {reply.status_code} {reply.text[:80]}")
    return costs


def routes(table):
    for shape in SHAPES:
        if table.wants(f"serve: {shape}"):
            _, tiny, small, large = (served(table, shape, n) for n in (TINY, TINY, *table.sizes))
            for name in large:
                show(f"{name}: {shape}", tiny[name], small[name], large[name])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000, help="the smaller size")
    parser.add_argument("--only", default="", help="a pattern for rows; `serve` brings the routes")
    options = parser.parse_args()
    print(f"{'':58}{'s':>9}{'at 10x':>8}{'MiB':>17}{'at 10x':>8}")
    with tempfile.TemporaryDirectory() as name:
        table = Table(Path(name), options.events, options.only)
        for part in commands, formats, sources, routes:
            part(table)


if __name__ == "__main__":
    main()
