"""Agreement, fencing and checkpoints on a real broker."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from kafka.errors import KafkaError

from navtropy.config.settings import load_settings
from navtropy.errors import NavtropyError
from navtropy.runtime.store.kafka import KafkaStore, read_checkpoint
from navtropy.runtime.transport.consumer import PartitionConsumer
from navtropy.runtime.transport.topics import OutputRecord, join, send_one, source_address
from navtropy.sources.kafka.connection import Cluster
from navtropy.state.part import Part
from tests.support.processes import wait_for


def joined(broker, topic, **tables):
    settings = load_settings(
        None, server={"group": topic, "sources": [broker.url(topic)]}, **tables
    )
    address = source_address(settings)
    return join(settings, address, Cluster(address, settings.kafka))


@pytest.mark.parametrize(
    ("group", "sources", "fix"),
    [
        ("g", ["access.log"], "exactly one source"),
        ("g", ["kafka://127.0.0.1/a", "http"], "exactly one source"),
        ("a b", ["kafka://127.0.0.1/a"], "letters, digits"),
        ("navtropy", ["kafka://127.0.0.1/a"], "another name"),
    ],
)
def test_what_cannot_be_a_group_is_refused(group, sources, fix):
    with pytest.raises(NavtropyError, match=fix):
        source_address(load_settings(None, server={"group": group, "sources": sources}))


def test_workers_that_start_at_once_agree_and_later_changes_are_refused(broker):
    topic = broker.topic(2)
    with ThreadPoolExecutor(3) as pool:
        groups = list(pool.map(lambda _: joined(broker, topic), range(3)))
    assert {(group.key, group.size) for group in groups} == {(groups[0].key, 2)}
    with pytest.raises(NavtropyError, match=r"input\.site"):
        joined(broker, topic, input={"site": "another"})
    with broker.admin() as admin:
        admin.create_partitions({groups[0].topic("clicks"): 3})
    with pytest.raises(NavtropyError, match="more partitions"):
        wait_for(lambda: not joined(broker, topic), 20)


def test_a_new_owner_gets_the_last_commit_and_fences_the_old_one(broker):
    group = joined(broker, broker.topic())
    out = group.partition("transitions")
    large, retired = Part({"a": np.arange(400_000)}), Part(meta={"secret": 1})
    with closing(KafkaStore(group, 0)) as old, closing(KafkaStore(group, 0)) as new:
        assert old.claim() == {}
        old.commit({"large": large, "small": retired}, [OutputRecord(out, b"0", b"first")])
        old.commit({"large": large}, [OutputRecord(out, b"0", b"second")])
        saved = new.claim()
        with pytest.raises(KafkaError):
            old.commit({}, [OutputRecord(out, b"0", b"from the fenced")])
        assert saved.keys() == {"large"}
        assert np.array_equal(saved["large"].arrays["a"], large.arrays["a"])
        new.commit(saved, [OutputRecord(out, b"0", b"third")])

    def read(partition):
        with closing(PartitionConsumer(group.cluster, partition)) as consumer:
            return [(record.key.decode(), record.value) for record in consumer.until()]

    wait_for(lambda: len(read(out)) >= 3)
    assert [value for _, value in read(out)] == [b"first", b"second", b"third"]
    state = read(group.partition("state"))
    assert [key for key, _ in state].count(f"{large.digest}/0") == 1
    assert dict(state)[f"{retired.digest}/0"] is None
    assert read_checkpoint(group, 0).keys() == {"large"}

    send_one(group.cluster, group.partition("state"), f"{large.digest}/1".encode(), None)
    with closing(KafkaStore(group, 0)) as heir, pytest.raises(NavtropyError, match="are missing"):
        heir.claim()
