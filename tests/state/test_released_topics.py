"""The topics that a release's workers wrote open, whole, in this one.

`python -m tests.state.test_released_topics N` saves a sample as that of format N. Its workers are
killed with clicks being held, and with messages in both queues that no checkpoint covers yet.
"""

import io
import json
import lzma
import secrets
import signal
import struct
import sys
import tempfile
import time
from base64 import b64decode, b64encode
from pathlib import Path

import pytest
from kafka import KafkaConsumer, TopicPartition

from benchmarks.faults import SITE, exported_edges
from navtropy.clicks.batch import OUTSIDE
from navtropy.simulation.clicks import Clicks
from navtropy.simulation.render import Renderer
from navtropy.simulation.scenario import MONDAY, Episode, Scenario
from navtropy.simulation.traffic import traffic
from navtropy.state.part import Part
from navtropy.times import HOUR, MINUTE, SECOND
from tests.support.kafka import Broker
from tests.support.processes import wait_for
from tests.support.workers import Workers

RELEASED = Path(__file__).with_name("released")
PARTITIONS = {"clicks": 2, "transitions": 1, "state": 3, "board": 1}
GAP = b"gap", struct.pack("<II", 1, 2)
"""Takes the offset of a transaction's marker. Readers skip the second piece of an envelope."""


def ann(page, seconds):
    return json.dumps({"site": SITE, "user": "ann", "page": page, "ts": seconds}).encode() + b"\n"


def followed(edges):
    """Exits go on as the clock runs."""
    return sorted([*link, n] for link, n in edges.items() if link[1] != OUTSIDE)


def past_alerts(served):
    return [[a["id"], a["started"]] for a in json.loads(served.get("/api/v1/alerts") or "[]")]


def restore(broker, group, records):
    names = {role: broker.topic(n, f"navtropy.{group}.{role}") for role, n in PARTITIONS.items()}
    with broker.admin() as admin:
        described = admin.describe_topics(list(names.values()))
    ids = {topic["name"]: [str(topic["topic_id"]), len(topic["partitions"])] for topic in described}
    with broker.producer(compression_type="lz4", linger_ms=50) as producer:
        ends = {}
        for role, partition, offset, *texts in records:
            key, value = (text and b64decode(text) for text in texts)
            if key.startswith(b"identity "):  # Kafka gives each topic a new id.
                value = Part(meta=Part.from_bytes(value).meta | {"topics": ids}).to_bytes()
            if role in ("clicks", "transitions"):
                for _ in range(offset - ends.get((role, partition), 0)):
                    producer.send(names[role], GAP[1], GAP[0], partition=partition)
                ends[role, partition] = offset + 1
            producer.send(
                names[role], value or (b"" if value == "" else None), key, None, partition
            )
        for role, partition in ends:  # The markers after the last records.
            for _ in range(2):
                producer.send(names[role], GAP[1], GAP[0], partition=partition)


@pytest.mark.parametrize("sample", sorted(RELEASED.glob("*-topics.json.xz")), ids=lambda p: p.name)
def test_released_topics_open_and_go_on(broker, tmp_path, sample):
    saved, topic = json.loads(lzma.decompress(sample.read_bytes())), broker.topic(2)
    with Workers(tmp_path, broker.url(topic)) as workers:
        restore(broker, workers.name, saved["records"])
        workers.add()
        [worker] = workers.running
        wait_for(lambda: followed(worker.edges(SITE)) == saved["links"])
        assert past_alerts(worker) == saved["alerts"] != []
        assert json.loads(worker.get("/api/v1/input"))["dropped"] == {"malformed": 1}
        with broker.producer() as producer:
            producer.send(topic, ann("/after", saved["end"] + 1)).get()
        wait_for(lambda: worker.edges(SITE).get(("/before", "/after")) == 1)
        user = json.loads(worker.get(f"/api/v1/sites/{SITE}/users/ann"))
        assert (user["clicks"], user["sessions"]) == (3, 2)


def dump(broker, group):
    consumer = KafkaConsumer(bootstrap_servers=broker.address, isolation_level="read_committed")
    for role, partitions in PARTITIONS.items():
        for number in range(partitions):
            consumer.assign([TopicPartition(f"navtropy.{group}.{role}", number)])
            consumer.seek_to_beginning()
            found = []
            while polled := consumer.poll(1500):
                found += next(iter(polled.values()))
            if role in ("state", "board"):  # As compaction would leave them.
                found = [r for r in {r.key: r for r in found}.values() if r.value is not None]
            for record in found:
                texts = (b64encode(text).decode() for text in (record.key, record.value))
                yield role, number, record.offset, *texts
    consumer.close()


def main(version):
    incidents = (Episode("broken-link", MONDAY + hour * HOUR, 3 * HOUR) for hour in (33, 39))
    scenario = Scenario(
        sessions_per_day=9000, users=2000, duration=42 * HOUR, episodes=(*incidents,)
    )
    history, rest = Clicks.merged(list(traffic(scenario))).split(scenario.end - 20 * MINUTE)
    render, end, sent = Renderer(scenario).json, scenario.end // SECOND, []

    def play(lines, *, wait=True):
        sent.append(lines)
        with broker.producer(compression_type="lz4") as producer:
            for partition in range(2):
                own = [
                    line
                    for line in io.BytesIO(lines)
                    if sum(line.split(b'"ts"')[0]) % 2 == partition
                ]
                for start in range(0, len(own), 1000):
                    producer.send(topic, b"".join(own[start : start + 1000]), partition=partition)
        clicks = b"".join(sent).count(b"\n") - 1
        wait_for(lambda: not wait or workers.running[0].total("navtropy_clicks_total") == clicks)

    with tempfile.TemporaryDirectory() as name, Broker(Path(name)) as broker:
        topic, group = broker.topic(2), secrets.token_hex(4)
        with Workers(Path(name), broker.url(topic), "checkpoint_seconds = 2\n", group) as workers:
            workers.add()
            play(b"not a click\n" + ann("/first", end - 40 * 3600) + render(history))
            time.sleep(6)
            workers.remove(workers.running[0], signal.SIGTERM)
        with Workers(Path(name), broker.url(topic), "checkpoint_seconds = 900\n", group) as workers:
            workers.add()
            counted, held = rest.split(scenario.end - 10 * MINUTE)
            play(render(counted))
            alerts = past_alerts(workers.running[0])
            play(render(held) + ann("/before", end), wait=False)
            time.sleep(1.5)
        links = followed(exported_edges(Path(name, "all.jsonl"), sent))
        saved = {"end": end, "links": links, "alerts": alerts, "records": list(dump(broker, group))}
    with lzma.open(RELEASED / f"format-{version}-topics.json.xz", "xt") as file:
        json.dump(saved, file)


if __name__ == "__main__":
    main(int(sys.argv[1]))
