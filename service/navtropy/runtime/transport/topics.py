"""What all workers of a group agree on: its topics, its size and the key for hashing users."""

import logging
import re
import secrets
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from kafka import KafkaAdminClient, KafkaProducer, TopicPartition
from kafka.errors import UnknownTopicOrPartitionError

from navtropy.arrays import Records
from navtropy.config.settings import Settings
from navtropy.errors import NavtropyError
from navtropy.runtime.store.identity import hash_key, new_identity
from navtropy.runtime.transport import creation
from navtropy.runtime.transport.consumer import PATIENCE_SECONDS, PartitionConsumer
from navtropy.sources.kafka.connection import Address, Cluster
from navtropy.sources.kafka.internals import abandon, leave_open_at_exit
from navtropy.state.part import Part

log = logging.getLogger(__name__)

Data = TypeVar("Data", bytes, memoryview)

IDENTITY = b"identity "

_WRITING = {
    "compression_type": "lz4",
    "allow_auto_create_topics": False,
    "metrics_enabled": False,
    "max_block_ms": 1000 * PATIENCE_SECONDS,
    "retry_backoff_ms": 25,
}
_PIECE = 900_000  # Brokers take records of a megabyte unless told otherwise.


class OutputRecord(NamedTuple):
    partition: TopicPartition
    key: bytes
    value: bytes | None


def pieces(data: Data) -> list[Data]:
    return [data[start : start + _PIECE] for start in range(0, len(data), _PIECE)]


@dataclass(frozen=True)
class Group:
    settings: Settings
    cluster: Cluster
    size: int
    """The number of partitions, which is fixed at the first start."""
    key: bytes
    first_naming: dict[str, Any] | None = None
    """The page rules when the group was made."""

    def topic(self, role: str) -> str:
        """The roles are `clicks`, `transitions`, `state`, and `board` for the tasks' progress."""
        return _topic(self.settings, role)

    def partition(self, role: str, number: int = 0) -> TopicPartition:
        return TopicPartition(self.topic(role), number)

    def partition_of(self, users: Records) -> Records:
        """By the low bits of the hash, because the sample of users goes by the high ones."""
        return users.astype(np.uint32) % np.uint32(self.size)

    def consumer(self, partition: TopicPartition, offset: int) -> PartitionConsumer:
        return PartitionConsumer(self.cluster, partition, offset)

    def producer(self, **options: Any) -> Any:
        producer = self.cluster.connect(KafkaProducer, **_WRITING | options)
        leave_open_at_exit(producer)
        return producer

    def start_afresh(self, cause: str) -> NavtropyError:
        return _start_afresh(self.settings, cause)


def send_one(cluster: Cluster, to: TopicPartition, key: bytes, value: bytes | None) -> int:
    """Write a record outside any transaction, and return its offset."""
    producer = cluster.connect(KafkaProducer, **_WRITING)
    try:
        sent = producer.send(to.topic, value, key, partition=to.partition)
        return int(sent.get(PATIENCE_SECONDS).offset)
    finally:
        abandon(producer)


def source_address(settings: Settings) -> Address:
    sources = settings.server.sources
    if len(sources) != 1 or not sources[0].startswith("kafka://"):
        raise NavtropyError("--group needs exactly one source, kafka://HOST:PORT/TOPIC[,TOPIC]")
    if not re.fullmatch(r"[\w.-]{1,200}", settings.server.group or "", re.ASCII):
        raise NavtropyError("a group's name is at most 200 letters, digits, dots, - and _")
    if settings.server.group == settings.kafka.offsets_group:
        raise NavtropyError(
            f"the group {settings.server.group} is kafka.offsets_group, which is kept for lag "
            "tools: give --group another name"
        )
    return Address.parse(sources[0])


def join(settings: Settings, address: Address, cluster: Cluster) -> Group:
    """Make what is missing. Of several workers that start at once, the first to write decides."""
    with cluster.connect(KafkaAdminClient, request_timeout_ms=10_000) as admin:
        size, layout = _make_topics(admin, settings, address)
    progress = TopicPartition(_topic(settings, "board"), 0)
    with closing(PartitionConsumer(cluster, progress)) as consumer:
        found = next(
            (record for record in consumer.until() if record.key.startswith(IDENTITY)), None
        )
        if found is None:
            proposal = Part(meta=new_identity(settings.input).meta | {"topics": layout})
            key = IDENTITY + secrets.token_hex(8).encode()  # Compaction must keep the first.
            records = consumer.until(send_one(cluster, progress, key, proposal.to_bytes()) + 1)
            found = next(record for record in records if record.key.startswith(IDENTITY))
    identity = Part.from_bytes(found.value)
    if identity.meta["topics"] != layout:
        raise _start_afresh(settings, "one of its topics was deleted or given more partitions")
    return Group(
        settings, cluster, size, hash_key(identity, settings.input), identity.meta["input"]
    )


def _make_topics(admin: Any, settings: Settings, address: Address) -> tuple[int, dict[str, Any]]:
    """The group's size, and the id and number of partitions of each of its topics."""
    clicks, inputs = _topic(settings, "clicks"), creation.describe(admin, list(address.topics))
    if not (models := inputs | creation.describe(admin, [clicks])):
        raise UnknownTopicOrPartitionError(f"waiting for the topic {','.join(address.topics)}")
    # The input may have gained partitions since the group's first start.
    sized = [models[clicks]] if clicks in models else inputs.values()
    size = max(len(topic["partitions"]) for topic in sized)
    replicas = max(map(creation.replicas, models.values()))
    wanted = {
        clicks: (size, creation.QUEUE),
        _topic(settings, "transitions"): (1, creation.QUEUE),
        _topic(settings, "state"): (size + 1, creation.TABLE),
        _topic(settings, "board"): (1, creation.SMALL_TABLE),
    }
    for name in sorted(wanted.keys() - creation.describe(admin, list(wanted)).keys()):
        partitions, configs = wanted[name]
        creation.create(admin, name, partitions, replicas, configs)
    admin.wait_for_topics(list(wanted))
    topics = creation.describe(admin, list(wanted))
    if missing := wanted.keys() - topics.keys():
        raise UnknownTopicOrPartitionError(",".join(missing))
    if fewer := sorted(name for name in topics if creation.replicas(topics[name]) < replicas):
        log.warning(
            "the input has %d replicas and %s fewer, so losing a broker may stop the workers: "
            "add replicas with kafka-reassign-partitions",
            *(replicas, ", ".join(fewer)),
        )
    layout = {name: [str(t.get("topic_id")), len(t["partitions"])] for name, t in topics.items()}
    return len(topics[clicks]["partitions"]), layout


def _topic(settings: Settings, role: str) -> str:
    return f"navtropy.{settings.server.group}.{role}"


def _start_afresh(settings: Settings, cause: str) -> NavtropyError:
    return NavtropyError(
        f"the group {settings.server.group} cannot go on, because {cause}: delete the topics "
        f"{_topic(settings, '*')} or give --group a new name, and all is counted again"
    )
