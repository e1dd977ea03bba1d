"""A group of workers on a real broker, beside a single process.

    python -m benchmarks.workers [cost] [live] [resume] [incident] [faults] [--runs N] [--seed N]

CPU is that of the navtropy processes, not the broker's. `running` leaves out the cost of starting,
which is measured on a topic of a few records; `whole` includes it.
"""

import argparse
import contextlib
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter, deque
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import workers_faults, workers_incident
from benchmarks.kafka import FEW, PARTITIONS, hundred_a_record, one_a_record, serve_cpu, shop_clicks
from navtropy.config.kafka import KafkaSettings
from navtropy.sources.kafka.producer import produce
from navtropy.times import SECOND, wall_clock
from tests.support.kafka import Broker
from tests.support.needs import program
from tests.support.processes import wait_for
from tests.support.serving import Served
from tests.support.workers import Workers

WORKERS = 4


def filled(broker, shape, clicks, partitions=PARTITIONS):
    topic, records = broker.topic(partitions), shape(*shop_clicks(clicks))
    if shape is one_a_record:  # Writing these from Python would take most of the run.
        command = [program("kcat"), "-P", "-b", broker.address, "-t", topic, "-K|", "-z", "lz4"]
        subprocess.run(command, input=b"\n".join(map(b"|".join, records)), check=True)
    else:
        produce(broker.url(topic), KafkaSettings(), records)
    return broker.url(topic)


def count_all(broker, workers, clicks, meanwhile=lambda: time.sleep(0.5)):
    """Wait for the group, and return the bytes that each of its topics was sent."""
    segments = Counter()

    def counted():
        meanwhile()
        for path in broker.folder.glob(f"logs/navtropy.{workers.name}.*/*.log"):
            with contextlib.suppress(FileNotFoundError):
                segments[path] = max(segments[path], path.stat().st_size)
        return sum(worker.total("navtropy_clicks_total") for worker in workers.running) >= clicks

    wait_for(counted, 900)
    written = Counter()
    for path, size in segments.items():
        written[re.search(r"\.(\w+)-\d+$", path.parent.name)[1]] += size
    return written


def group_cpu(broker, source, clicks):
    """Each worker's CPU seconds with the sites' owner first, and the bytes sent to each topic."""
    with Workers(broker.folder, source, config="") as workers:
        workers.add(WORKERS)
        written = count_all(broker, workers, clicks)
        owner = workers.settle(PARTITIONS)
        spent = [w.cpu_seconds() for w in sorted(workers.running, key=lambda w: w is not owner)]
        if clicks == FEW:
            time.sleep(10)
            idle = sum(worker.cpu_seconds() for worker in workers.running) - sum(spent)
            print(f"  idle: {idle / 10 / WORKERS:.1%} of a core a worker")
        else:
            memory = (w.total("process_resident_memory_bytes") for w in workers.running)
            print("  MiB resident:", ", ".join(f"{size / 2**20:.0f}" for size in sorted(memory)))
        return np.array(spent), written


def cost(broker, options):
    def single_cpu(source, clicks):
        return serve_cpu(Path(tempfile.mkdtemp(dir=broker.folder)), source, clicks)[-1]

    few = filled(broker, one_a_record, FEW)
    # These compile, if nothing has yet. Some kernels are needed only for much input.
    warm = filled(broker, hundred_a_record, options.records)
    single_cpu(warm, options.records), group_cpu(broker, warm, options.records)
    single_start, (group_start, _) = single_cpu(few, FEW), group_cpu(broker, few, FEW)
    for shape, clicks in (one_a_record, options.records), (hundred_a_record, options.batched):
        print(f"{clicks:,} clicks, {shape.__name__.replace('_', ' ')}:")
        source = filled(broker, shape, clicks)
        single, (group, written) = single_cpu(source, clicks), group_cpu(broker, source, clicks)
        one, each = 1e6 * (single - single_start) / clicks, 1e6 * (group - group_start) / clicks
        print(
            f"  µs a click: one process {one:.2f}, {WORKERS} workers {each.sum():.2f} "
            f"({', '.join(f'{spent:.2f}' for spent in each)}; the sites' owner first)\n"
            f"  ratio: {each.sum() / one:.2f} running, {group.sum() / single:.2f} whole"
        )
        print_traffic(written, clicks)


def live(broker, options):
    """Clicks that arrive at their own pace, and are read by one process and the group at once."""
    seconds, topic = 30, broker.topic(PARTITIONS)
    clicks, renderer = shop_clicks(options.rate * seconds)
    clicks = replace(clicks, times=wall_clock() + np.arange(len(clicks)) * SECOND // options.rate)
    lines = renderer.json(clicks).splitlines()
    records = deque(b"\n".join(lines[at : at + 100]) for at in range(0, len(lines), 100))
    with (
        Workers(broker.folder, broker.url(topic), config="") as workers,
        Served(broker.folder / topic, broker.url(topic)) as single,
        broker.producer(compression_type="lz4") as producer,
    ):
        workers.add(WORKERS)
        workers.settle(PARTITIONS)
        processes, spent, end = [single, *workers.running], [], time.monotonic() + seconds

        def send_a_second():
            if len(spent) < 2 and time.monotonic() > end - (0 if spent else 15):
                spent.append(np.array([time.monotonic(), *(p.cpu_seconds() for p in processes)]))
            for _ in range(10):
                time.sleep(0.1)
                while len(records) > max(end - time.monotonic(), 0) * options.rate / 100:
                    producer.send(topic, records.popleft(), partition=len(records) % PARTITIONS)

        written = count_all(broker, workers, len(clicks), send_a_second)
    took, one, *each = spent[1] - spent[0]
    print(
        f"{options.rate:,} clicks a second, hundred a record:\n  share of a core: one process "
        f"{one / took:.1%}, {WORKERS} workers {sum(each) / took:.1%}"
    )
    print_traffic(written, len(clicks))


def print_traffic(written, clicks):
    sizes = (f"{topic} {size / clicks:.1f}" for topic, size in sorted(written.items()))
    print("  MB written a million clicks:", ", ".join(sizes), flush=True)


def resume(broker, options):
    clicks = 1_600_000
    with Workers(broker.folder, filled(broker, hundred_a_record, clicks, 1), config="") as workers:
        workers.add()
        count_all(broker, workers, clicks)
        workers.remove(workers.running[0])
        workers.add()
        count_all(broker, workers, clicks)
        [heir] = workers.running
        users = heir.client.get("/api/v1/input").json()["tables"]["users"]
        print(f"after kill -9, on an empty disk, with {users:,} users:")
        print("\n".join(re.findall(r" \w+(?: \d)? resumed.*", heir.log.read_text())))
        started = time.monotonic()
        heir.client.get("/api/v1/sites/shop.example/users/nobody")
        print(f" a user's look-up takes {time.monotonic() - started:.1f} s", flush=True)


def incident(broker, options):
    single, group, pushed = workers_incident.run(broker, broker.folder, WORKERS)
    for name, alerts in ("one process", single), (f"{WORKERS} workers", group):
        print(f"{name}: {[(a['started'], a['evidence'][0]['text']) for a in alerts]}")
    print(f"the workers pushed {[message['status'] for message in pushed]}", flush=True)


def faults(broker, options):
    exact = 0
    for seed in range(options.seed, options.seed + options.runs):
        answers, expected = workers_faults.run(broker, seed, broker.folder)
        wrong = {edge for got in answers for edge, _ in got.items() ^ expected.items()}
        exact += not wrong
        print(
            f"seed {seed}: {sum(expected.values()):,} transitions; {len(wrong)} of "
            f"{len(expected)} edges differ on the {len(answers)} workers left",
            flush=True,
        )
    print(f"{exact} of {options.runs} runs were exact")
    if exact < options.runs:
        sys.exit(1)


def main():
    parts = {part.__name__: part for part in (cost, live, resume, incident, faults)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; by default all")
    parser.add_argument("--runs", type=int, default=20, help="with faults, a minute each")
    parser.add_argument("--seed", type=int, default=0, help="of the first of those")
    parser.add_argument("--records", type=int, default=3_000_000, help="of one click each")
    parser.add_argument("--batched", type=int, default=10_000_000, help="clicks, 100 a record")
    parser.add_argument("--rate", type=int, default=20_000, help="live clicks a second")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Broker(Path(name)) as broker:
        for part in options.parts or parts:
            parts[part](broker, options)


if __name__ == "__main__":
    main()
