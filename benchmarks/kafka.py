"""`serve` on a real broker, with checkpoints on, beside a bare confluent-kafka edge counter, and
beside itself on a file. Each record has one event, and batches are compressed with lz4.

Rates are events per CPU-second of the consuming process. `running` is the rate while working
through the backlog: the cost of starting, measured on a topic of a few records, is taken off.
`whole` includes the start, and for navtropy the round of analysis that follows catching up.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

import numpy as np
import orjson

from navtropy.simulation.clicks import Clicks
from navtropy.simulation.render import Renderer
from navtropy.simulation.scenario import Scenario
from navtropy.simulation.traffic import traffic
from tests.support.kafka import Broker
from tests.support.processes import wait_for
from tests.support.serving import Served

PEERS = Path(__file__).with_name("peers")
PARTITIONS = 4
FEW = 100


def shop_clicks(events):
    """So many clicks of a busy day, and what renders them."""
    scenario = Scenario(sessions_per_day=max(events // 5, 1000), users=max(events // 10, 100))
    return Clicks.merged(list(traffic(scenario)))[:events], Renderer(scenario)


def one_a_record(clicks, renderer):
    return zip((b"%d" % u for u in clicks.users), renderer.json(clicks).splitlines(), strict=True)


def hundred_a_record(clicks, renderer):
    """As from one web server a partition, each with users of its own."""
    keys = [b"a", b"d", b"c", b"f"]  # These fall in different partitions.
    for server, key in enumerate(keys):
        lines = renderer.json(clicks[np.flatnonzero(clicks.users % len(keys) == server)]).split()
        for start in range(0, len(lines), 100):
            yield key, b"\n".join(lines[start : start + 100])


def serve_cpu(folder, source, events):
    """CPU seconds until it has caught up, and until the clicks that it held are counted too."""

    def reached(*stages):
        time.sleep(0.1)
        status = orjson.loads(service.get("/api/v1/input") or "{}")
        return sum(status.get(stage, 0) for stage in stages) >= events

    with Served(folder, source) as service:
        wait_for(lambda: reached("clicks", "held"), 600)
        caught_up = service.cpu_seconds()
        wait_for(lambda: reached("clicks"))
        return caught_up, service.cpu_seconds()


def peer_cpu(*command):
    def spent():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = spent()
    subprocess.run(list(map(str, command)), check=True)
    return (spent() - before,) * 2


def report(name, events, cpu, starting):
    rates = np.array([(events - FEW) / (cpu[0] - starting[0]), events / cpu[1]])
    print(f"{name:28} {rates[0]:>12,.0f} running {rates[1]:>12,.0f} whole", flush=True)
    return rates


def compare(name, ratios):
    print(f"{name:>28} {ratios[0]:>12.2f} {ratios[1]:>20.2f}")


def fill(broker, records, batch):
    """A new topic with these keys and values, in batches of so many records."""
    from confluent_kafka import Producer

    topic = broker.topic(PARTITIONS)
    options = {"compression.type": "lz4", "batch.num.messages": batch, "linger.ms": 2000}
    producer = Producer({"bootstrap.servers": broker.address, "log_level": 3} | options)
    producer.list_topics(topic)
    for key, value in records:
        while True:
            try:
                producer.produce(topic, value, key)
                break
            except BufferError:
                producer.poll(0.01)
    assert not producer.flush()
    return topic


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=5_000_000)
    parser.add_argument("--quix-python", help="one with quixstreams, to measure that too")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Broker(Path(name)) as broker:
        folders = (Path(name, f"run{n}") for n in count())

        def ours(topic, events):
            return serve_cpu(next(folders), broker.url(topic), events)

        def bare(topic, events):
            script = PEERS / "confluent_edges.py"
            return peer_cpu(sys.executable, script, broker.address, topic, events)

        def quix(topic, events):
            script = PEERS / "quix_edges.py"
            return peer_cpu(
                options.quix_python, script, broker.address, topic, events, next(folders)
            )

        def from_file(events):
            clicks, renderer = shop_clicks(events)
            path = Path(name, f"{events}.jsonl")
            path.write_bytes(renderer.json(clicks))
            return serve_cpu(next(folders), path, events)

        few = fill(broker, one_a_record(*shop_clicks(FEW)), 200)
        # These compile, if nothing has yet. Some kernels are needed only for much input.
        ours(few, FEW), from_file(options.events)
        peers = {"confluent-kafka loop": bare}
        if options.quix_python:
            peers["Quix Streams"] = quix
        starting = {measure: measure(few, FEW) for measure in (ours, *peers.values())}
        starting[from_file] = from_file(FEW)
        # A broker takes small batches so slowly that they get fewer events.
        for batch, fewer in (200, 1), (10, 5), (1, 20):
            events = options.events // fewer
            print(f"\n{events:,} events in batches of {batch}")
            topic = fill(broker, one_a_record(*shop_clicks(events)), batch)
            rates = report("navtropy", events, ours(topic, events), starting[ours])
            file = report("navtropy, from a file", events, from_file(events), starting[from_file])
            compare("Kafka over it", rates / file)
            for peer, measure in peers.items():
                theirs = report(peer, events, measure(topic, events), starting[measure])
                compare("navtropy over it", rates / theirs)


if __name__ == "__main__":
    main()
