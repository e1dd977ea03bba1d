import gzip
import json
import subprocess
from collections import defaultdict

import pytest
from kafka import KafkaConsumer

from navtropy.errors import NavtropyError
from navtropy.simulation import notation
from navtropy.simulation.scenario import MONDAY, Episode
from navtropy.times import DAY, HOUR, MINUTE
from tests.support.serving import NAVTROPY, edge_counts

SMALL = ["--duration=3h", "--pages=5000"]


def navtropy(*arguments):
    return subprocess.check_output([*NAVTROPY, *map(str, arguments)], text=True)


def test_both_formats_are_read_back_as_the_same_pages_with_nothing_dropped(tmp_path):
    events, log = tmp_path / "shop.jsonl.gz", tmp_path / "access.log"
    navtropy("simulate", *SMALL, "--site", 'a "shop"', "--out", events)
    navtropy("simulate", *SMALL, "--format", "combined", "--out", log)
    pages = [json.loads(line)["page"] for line in gzip.decompress(events.read_bytes()).splitlines()]
    edges = edge_counts(navtropy("export", "edges", events), 'a "shop"')
    assert edges == edge_counts(navtropy("export", "edges", log), "default")
    assert {target for _, target in edges} == {*pages, "(outside)"}
    assert sum(n for (_, target), n in edges.items() if target != "(outside)") == len(pages)


def test_kafka_records_are_keyed_by_user(broker):
    topic, lines = broker.topic(3), navtropy("simulate", *SMALL).encode().splitlines()
    navtropy("simulate", *SMALL, "--out", broker.url(topic))
    options = {"auto_offset_reset": "earliest", "consumer_timeout_ms": 60_000}
    with KafkaConsumer(topic, bootstrap_servers=broker.address, **options) as consumer:
        records = [next(consumer) for _ in lines]
    partitions = defaultdict(set)
    for record in records:
        assert record.key.decode() == json.loads(record.value)["user"]
        partitions[record.key].add(record.partition)
    assert sorted(record.value for record in records) == sorted(lines)
    assert {len(used) for used in partitions.values()} == {1}


def test_notation():
    assert notation.duration("2d1.5h") == 2 * DAY + 90 * MINUTE
    assert notation.start("now-3d", 10 * DAY) == 7 * DAY
    assert notation.start("2026-01-05", 0) == notation.start("2026-01-05T01:00+01:00", 0) == MONDAY
    assert notation.episode("login-loop@26h+30m", DAY) == Episode(
        "login-loop", 50 * HOUR, HOUR // 2
    )


@pytest.mark.parametrize("text", ["swap", "swap@1h", "swap@1+2", "fire@1h+1h", "swap@1h+999999w"])
def test_bad_incidents_are_refused(text):
    with pytest.raises(NavtropyError):
        notation.episode(text, 0)
