"""`serve` on a real broker, with checkpoints on, beside Quix Streams and a bare poll loop.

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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=5_000_000, help="of one event each")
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
            compare("navtropy over it", single / rate)
        events = options.batched
        cpu = ours(filled(hundred_a_record, events), events)
        batched = report("navtropy, 100 a record", events, cpu, starting)
        file = report("navtropy, from a file", events, from_file(events), from_file(FEW))
        compare("100 a record over it", batched / file)


if __name__ == "__main__":
    main()
