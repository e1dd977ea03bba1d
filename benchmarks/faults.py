"""Kill the service at random while clicks arrive, and compare its counts with `export edges`.

The seed fixes the clicks, the rotations and the delays. Where a kill lands is up to the machine.
"""

import argparse
import contextlib
import gzip
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import httpx
import orjson

from navtropy.simulation.clicks import Clicks
from navtropy.simulation.render import Renderer
from navtropy.simulation.scenario import Scenario
from navtropy.simulation.traffic import traffic
from navtropy.times import HOUR, SECOND
from tests.support.kafka import Broker
from tests.support.processes import wait_for
from tests.support.serving import NAVTROPY, Served, edge_counts

SOURCES = ("file", "http", "kafka")
SITE = "shop.example"
SLICE = 120 * SECOND
SLICES_PER_KILL = 6
CONFIG = "[server]\ncheckpoint_seconds = 0.2\n"


def slices_of_traffic(seed, count, sessions_per_day=100_000):
    """JSON lines, in the portions in which they are delivered."""
    scenario = Scenario(seed, sessions_per_day=sessions_per_day, duration=count * SLICE, site=SITE)
    clicks, renderer = Clicks.merged(list(traffic(scenario))), Renderer(scenario)
    for number in range(count):
        portion, clicks = clicks.split(scenario.start + (number + 1) * SLICE)
        # Coarse times make ties, which only the order of the input settles.
        times = portion.times // (10 * SECOND) * (10 * SECOND)
        if len(portion):
            yield renderer.json(replace(portion, times=times))
    end = scenario.end
    yield b"".join(
        orjson.dumps({"site": "later.example", "user": n, "page": "/", "ts": ts // SECOND}) + b"\n"
        for n, ts in enumerate(range(end, end + 2 * HOUR, 10 * SECOND))
    )


class FileRoute:
    def __init__(self, folder, rng):
        self.source = folder / "access.log"
        self.faults = Counter()
        self._rng = rng
        self._rotated = None

    def send(self, lines, service):
        cut = self._rng.randrange(len(lines))
        for piece in lines[:cut], lines[cut:]:
            with self.source.open("ab") as log:
                log.write(piece)
            time.sleep(0.02)
        if self._rng.random() < 0.2:
            self._rotate(self._rng.choice(["rename", "copytruncate"]))

    def _rotate(self, how):
        self.faults[how] += 1
        if older := self._rotated:
            with older.open("rb") as plain, gzip.open(f"{older}.gz", "wb", 1) as packed:
                shutil.copyfileobj(plain, packed)
            shutil.copystat(older, f"{older}.gz")
            older.unlink()
        self._rotated = Path(f"{self.source}-{20260000 + self.faults.total()}")
        (shutil.move if how == "rename" else shutil.copy)(self.source, self._rotated)
        self.source.write_bytes(b"")


class HttpRoute:
    source = "http"

    def __init__(self, rng):
        self.faults = Counter()
        self._rng = rng
        self._sent = 0

    def send(self, lines, service):
        self._sent += 1
        headers = {"Idempotency-Key": str(self._sent), "Content-Type": "application/x-ndjson"}

        def acknowledged():
            with contextlib.suppress(httpx.TransportError):
                reply = service.client.post("/api/v1/events", content=lines, headers=headers)
                if reply.status_code not in (429, 503):
                    return reply.raise_for_status()
            return None

        wait_for(acknowledged)
        if self._rng.random() < 0.2:
            self.faults["reply taken as lost"] += 1
            time.sleep(self._rng.random() / 4)
            wait_for(acknowledged)


class KafkaRoute:
    def __init__(self, broker, rng, restart_at):
        self._broker, self._topic = broker, broker.topic(4)
        self.source = broker.url(self._topic)
        self.faults = Counter()
        self._rng, self._restart_at = rng, restart_at
        self._sent = 0

    def send(self, lines, service):
        codec = self._rng.choice([None, "gzip", "snappy", "lz4", "zstd"])
        with self._broker.producer(compression_type=codec, linger_ms=20) as producer:
            sends = [
                producer.send(self._topic, line, str(orjson.loads(line)["user"]).encode())
                for line in lines.splitlines()
            ]
            for sent in sends:
                sent.get()
        self._sent += 1
        if self._sent in self._restart_at:
            self.faults["broker killed"] += 1
            self._broker.stop()
            self._broker.start()


def run(source, kills, seed, folder, broker=None, broker_kills=0):
    """The edge counts of the service and of `export edges`, and the faults that were dealt."""
    rng, route_rng = random.Random(seed), random.Random(f"route {seed}")
    slices = list(slices_of_traffic(seed, kills * SLICES_PER_KILL))
    if source == "kafka":
        route = KafkaRoute(broker, route_rng, rng.sample(range(1, len(slices)), broker_kills))
    else:
        route = FileRoute(folder, route_rng) if source == "file" else HttpRoute(route_rng)
    allowed, failed = threading.Semaphore(0), threading.Event()

    def feed():
        for lines in slices:
            allowed.acquire()
            if not failed.is_set():
                route.send(lines, service)

    with Served(folder, route.source, config=CONFIG) as service, ThreadPoolExecutor(1) as pool:
        feeding = pool.submit(feed)
        try:
            service.wait_until_ready()
            for _ in range(kills):
                allowed.release(SLICES_PER_KILL - 2)
                time.sleep(rng.uniform(0, 0.8))
                assert service.process.poll() is None, service.log.read_text()
                service.kill()
                allowed.release(2)
                service.start()
                if rng.random() < 0.8:  # Otherwise the next kill finds it starting.
                    service.wait_until_ready()
        except BaseException:
            failed.set()
            raise
        finally:
            allowed.release(len(slices))
        feeding.result()
        expected = exported_edges(folder / "all.jsonl", slices)
        with contextlib.suppress(TimeoutError):
            wait_for(lambda: service.edges(SITE) == expected, 90)
        return service.edges(SITE), expected, route.faults


def exported_edges(path, slices):
    path.write_bytes(b"".join(slices))
    export = subprocess.check_output([*NAVTROPY, "export", "edges", path], text=True)
    return edge_counts(export, SITE)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200, help="shared among the sources")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--source", choices=SOURCES, action="append")
    options = parser.parse_args()
    sources, exact = options.source or SOURCES, True
    for number, source in enumerate(sources):
        kills = len(range(number, options.kills, len(sources)))
        with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
            broker = stack.enter_context(Broker(Path(name))) if source == "kafka" else None
            got, expected, faults = run(
                source, kills, options.seed, Path(name), broker, kills // 12
            )
        wrong = {edge for edge, _ in got.items() ^ expected.items()}
        exact &= not wrong
        print(
            f"{source}: {kills} kills, {dict(faults)}; {sum(got.values()):,} of "
            f"{sum(expected.values()):,} transitions; {len(wrong)} of {len(expected)} edges differ",
            flush=True,
        )
    sys.exit(not exact)


if __name__ == "__main__":
    main()
