"""`POST /api/v1/events` as fast as two clients can send, while `/metrics` is scraped."""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.kafka import shop_clicks
from tests.support.processes import wait_for
from tests.support.serving import Served


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=6_000_000)
    parser.add_argument("--batch", type=int, default=1000)
    options = parser.parse_args()
    clicks, renderer = shop_clicks(options.events)
    lines = renderer.json(clicks).splitlines(keepends=True)
    bodies = [b"".join(lines[n : n + options.batch]) for n in range(0, len(lines), options.batch)]
    del lines
    refusals, scrapes = [], []

    def post(number):
        headers = {"Idempotency-Key": str(number), "Content-Type": "application/x-ndjson"}
        while True:
            reply = service.client.post("/api/v1/events", content=bodies[number], headers=headers)
            if reply.status_code != 429:
                return reply.raise_for_status().status_code
            refusals.append(number)
            time.sleep(0.1)

    with tempfile.TemporaryDirectory() as name, Served(Path(name), "http") as service:
        service.wait_until_ready()
        post(0)  # Compiles, if nothing has yet.
        wait_for(lambda: service.total("navtropy_clicks_total"))
        events = len(clicks) - options.batch
        began, cpu = time.perf_counter(), service.cpu_seconds()
        with ThreadPoolExecutor(2) as clients:
            posts = [clients.submit(post, number) for number in range(1, len(bodies))]
            while not posts[-1].done():
                asked = time.perf_counter()
                assert service.get("/metrics")
                scrapes.append(time.perf_counter() - asked)
                time.sleep(0.05)
        accepted = time.perf_counter() - began
        assert all(sent.result() for sent in posts)
        wait_for(lambda: service.total("navtropy_clicks_total") == len(clicks))
        counted, cpu = time.perf_counter() - began, service.cpu_seconds() - cpu
    median, p99, worst = np.percentile(scrapes, [50, 99, 100]) * 1000
    print(f"{events:,} events in batches of {options.batch:,}; {len(refusals)} answers of 429")
    print(f"accepted {events / accepted:,.0f} a second")
    print(f"all counted {counted - accepted:.1f} s later, which includes the hold for ordering")
    print(f"{events / cpu:,.0f} per CPU-second of the service")
    print(f"{len(scrapes)} scrapes: median {median:.0f} ms, p99 {p99:.0f} ms, worst {worst:.0f} ms")


if __name__ == "__main__":
    main()
