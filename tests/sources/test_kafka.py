import contextlib

import pytest
from kafka import TopicPartition
from kafka.admin import NewPartitions
from kafka.errors import (
    CoordinatorLoadInProgressError,
    CoordinatorNotAvailableError,
)

from navtropy.config.kafka import KafkaSettings
from navtropy.sources.kafka.producer import produce
from tests.support.kafka_reading import send
from tests.support.processes import wait_for


def test_topics_partitions_and_the_shapes_of_records(broker, reader):
    first, second = broker.topic(3), broker.topic()
    send(broker, first, ["A", "B\nC\n", None, '{\n "a": 1\n}'], partition=2)
    assert produce(broker.url(second), KafkaSettings(), [(b"user", b"D")]) == 1
    reading = reader(broker.url(first, second))
    assert reading.behind == [True]
    assert sorted(reading.read(5)) == ["A", "B", "C", "D", '{  "a": 1 }']
    assert reading.dropped == {"empty_record": 1}
    assert len(reading.source.streams()) == 4
    assert reading.source.reachable


def test_every_codec(broker, reader):
    topic, codecs = broker.topic(), ["gzip", "snappy", "lz4", "zstd"]
    for codec in codecs:
        send(broker, topic, [codec * 100], compression_type=codec)
    assert reader(broker.url(topic)).read(4) == [codec * 100 for codec in codecs]


def test_a_start_inside_a_batch_and_schema_registry_framing(broker, reader, caplog):
    topic, schema = broker.topic(), "\0\0\0\0\x07"
    send(broker, topic, ["A", "B", schema + '{"a":1}', schema + "\x02Avro"], compression_type="lz4")
    reading = reader(broker.url(topic))
    reading.read(3)
    positions = reading.stop()
    positions[reading.url][topic]["offsets"]["0"] = 1
    reading = reader(reading.url, positions)
    assert reading.read(2) == ["B", '{"a":1}']
    assert reading.dropped == {"binary_record": 1}
    assert "Avro" in caplog.text


def test_only_committed_records_are_read_and_markers_hold_nothing_back(broker, reader):
    topic = broker.topic()
    with broker.producer(transactional_id=topic) as producer:
        producer.init_transactions()
        for value, end in [
            (b"A", producer.commit_transaction),
            (b"aborted", producer.abort_transaction),
            (b"B", lambda: None),
        ]:
            producer.begin_transaction()
            producer.send(topic, value).get()
            end()
        reading = reader(broker.url(topic))
        assert reading.read(1) == ["A"]
        producer.commit_transaction()
    assert reading.read(2) == ["A", "B"]


def test_a_restart_goes_on_from_the_position_and_not_from_the_group(broker, reader):
    topic, added = broker.topic(), broker.topic()
    send(broker, topic, "AB")
    reading = reader(broker.url(topic), offsets_group=topic)
    reading.read(2)
    checkpoint = {reading.url: reading.source.position()}
    send(broker, topic, "C")
    reading.read(3)
    reading.source.saved(reading.source.position(), checkpoint[reading.url])

    def committed():
        # A new broker starts its coordinator at the first commit.
        with contextlib.suppress(CoordinatorLoadInProgressError, CoordinatorNotAvailableError):
            if topic in [group["group_id"] for group in admin.list_groups()]:
                offsets = admin.list_group_offsets({topic: None})[topic]
                return {partition: place.offset for partition, place in offsets.items()}
        return None

    with broker.admin() as admin:
        assert wait_for(committed) == {TopicPartition(topic, 0): 3}
    assert reader(broker.url(topic, added), checkpoint, offsets_group=topic).read(1) == ["C"]


def test_a_paused_partition_stays_behind_with_its_lag(broker, reader):
    topic = broker.topic(2)
    send(broker, topic, "AB", 0), send(broker, topic, "C", 1)
    reading = reader(broker.url(topic))
    assert reading.until(lambda: reading.behind == [True, False], {f"{topic}/0"}) == ["C"]
    assert reading.source.streams()[f"{topic}/0"].lag == 2
    assert reading.read(3) == ["C", "A", "B"]


def test_a_topic_and_a_partition_that_come_later(broker, reader, caplog):
    reading = reader(broker.url("later"))
    reading.until(lambda: reading.source.fault == "the topic later does not exist")
    assert "waiting for the topic later" in caplog.text
    send(broker, broker.topic(name="later"), "A")
    reading.read(1)
    with broker.admin() as admin:
        admin.create_partitions({"later": NewPartitions(2)})
    reading.until(lambda: len(reading.behind) == 2)
    send(broker, "later", "B", partition=1)
    assert reading.read(2) == ["A", "B"]


@pytest.mark.parametrize("stopped", [False, True])
def test_offsets_lost_to_retention_are_counted(broker, reader, caplog, stopped):
    topic = broker.topic()
    send(broker, topic, "A")
    reading = reader(broker.url(topic))
    reading.read(1)
    positions = reading.stop() if stopped else None
    send(broker, topic, "BCDE")
    with broker.admin() as admin:
        admin.delete_records({TopicPartition(topic, 0): 4})
    reading = reader(reading.url, positions) if stopped else reading
    reading.until(lambda: "E" in reading.lines)
    fetched_in_time = len(set(reading.lines) & set("BCD"))
    assert reading.dropped["lost_to_retention"] == 3 - fetched_in_time
    assert fetched_in_time or "offsets 1 to 3" in caplog.text


def test_a_topic_that_is_made_again_is_read_from_its_start(broker, reader, caplog):
    topic = broker.topic()
    send(broker, topic, "A")
    reading = reader(broker.url(topic))
    reading.read(1)
    positions = reading.stop()
    with broker.admin() as admin:
        admin.delete_topics([topic])
    send(broker, broker.topic(name=topic), "BCD")
    assert reader(reading.url, positions).read(3) == list("BCD")
    assert "not the topic that was read before" in caplog.text


def test_an_offset_past_the_end_is_reported(broker, reader, caplog):
    topic = broker.topic()
    send(broker, topic, "A")
    reading = reader(broker.url(topic))
    reading.read(1)
    positions = reading.stop()
    positions[reading.url][topic]["offsets"]["0"] = 50
    reading = reader(reading.url, positions)
    reading.until(lambda: "lost the end" in caplog.text)
    send(broker, topic, "B")
    assert reading.read(1) == ["B"]


def test_a_corrupt_batch_costs_only_its_own_records(broker, reader):
    topic = broker.topic(2)
    send(broker, topic, "xy", partition=1)
    for batch in "AB", ["doomed"] * 11, "CDEFGHIJ":
        send(broker, topic, batch)
    (segment,) = (broker.folder / "logs" / f"{topic}-0").glob("*.log")
    with segment.open("r+b") as file:
        file.seek(file.read().index(b"doomed"))
        file.write(b"D")
    reading = reader(broker.url(topic))
    assert sorted(reading.read(12), key=str.islower) == list("ABCDEFGHIJxy")
    assert reading.dropped == {"corrupt_record": 11}


def test_an_outage_shows_and_loses_nothing(broker, reader, caplog):
    topic = broker.topic(2)
    send(broker, topic, "A")
    reading = reader(broker.url(topic))
    reading.read(1)
    broker.stop()
    try:
        reading.until(lambda: not reading.source.reachable)
        assert reading.behind == [True, True]
    finally:
        broker.start()
    send(broker, topic, "B")
    assert reading.read(2) == ["A", "B"]
    assert reading.source.reachable
    assert "cannot be read" in caplog.text
