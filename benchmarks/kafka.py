"""`serve` on a real broker, with checkpoints on, beside Quix Streams and a bare poll loop.

Rates are events per CPU-second of the consuming process. `running` leaves out the cost of
starting, which is measured on a topic of a few records; `whole` includes it.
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

from navtropy.config.kafka import KafkaSettings
from navtropy.simulation.clicks import Clicks
from navtropy.simulation.render import Renderer
from navtropy.simulation.scenario import Scenario
from navtropy.simulation.traffic import traffic
from navtropy.sources.kafka.producer import produce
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
    def counted():
        time.sleep(0.5)
        return service.total("navtropy_clicks_total") >= events

    with Served(folder, source) as service:
        wait_for(counted, 600)
        return service.cpu_seconds()


def peer_cpu(*command):
    def spent():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = spent()
    subprocess.run(list(map(str, command)), check=True)
    return spent() - before


def report(name, events, cpu, starting):
    running = (events - FEW) / (cpu - starting)
    print(f"{name:36} {running:>12,.0f} running {events / cpu:>12,.0f} whole", flush=True)
    return running


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=800_000, help="of one event each")
    parser.add_argument("--batched", type=int, default=5_000_000, help="events, 100 a record")
    parser.add_argument("--quix-python", default=sys.executable, help="one with quixstreams")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Broker(Path(name)) as broker:
        folders = (Path(name, f"run{n}") for n in count())

        def filled(shape, events):
            topic = broker.topic(PARTITIONS)
            produce(broker.url(topic), KafkaSettings(), shape(*shop_clicks(events)))
            return topic

        def ours(topic, events):
            return serve_cpu(next(folders), broker.url(topic), events)

        def bare(topic, events):
            return peer_cpu(sys.executable, PEERS / "bare_poll.py", broker.address, topic, events)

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

        few, many = filled(one_a_record, FEW), filled(one_a_record, options.records)
        ours(few, FEW)  # Compiles, if nothing has yet.
        starting = ours(few, FEW)
        single = report(
            "navtropy, 1 a record", options.records, ours(many, options.records), starting
        )
        for peer, measure in ("kafka-python's poll loop", bare), ("Quix Streams", quix):
            rate = report(peer, options.records, measure(many, options.records), measure(few, FEW))
            print(f"  navtropy runs at {single / rate:.2f} times that")
        events = options.batched
        cpu = ours(filled(hundred_a_record, events), events)
        batched = report("navtropy, 100 a record", events, cpu, starting)
        file = report("navtropy, from a file", events, from_file(events), from_file(FEW))
        print(f"  100 a record runs at {batched / file:.2f} times that")


if __name__ == "__main__":
    main()
