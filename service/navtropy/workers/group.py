"""What all workers of a group agree on: its topics, its size and the key for hashing users."""

import re
import secrets
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

from kafka import KafkaAdminClient, KafkaProducer, TopicPartition
from kafka.errors import (
    KafkaError,
    NoError,
    TopicAlreadyExistsError,
    UnknownTopicOrPartitionError,
    for_code,
)

from navtropy.config.settings import Settings
from navtropy.errors import NavtropyError
from navtropy.service.identity import hash_key, new_identity
from navtropy.sources.kafka.connection import Address, Cluster
from navtropy.state.part import Part
from navtropy.workers.tail import PATIENCE_SECONDS, Tail

IDENTITY = b"identity "

_SEGMENTS = {"segment.ms": "600000", "segment.bytes": str(32 << 20)}
# Records go once they are counted, and never by age: a group may be stopped for long.
_QUEUE = _SEGMENTS | {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}
_TABLE = _SEGMENTS | {
    "cleanup.policy": "compact",
    "min.compaction.lag.ms": "0",
    "max.compaction.lag.ms": "3600000",
    "delete.retention.ms": "600000",
}
_WRITING = {
    "compression_type": "lz4",
    "allow_auto_create_topics": False,
    "metrics_enabled": False,
    "max_block_ms": 1000 * PATIENCE_SECONDS,
    "retry_backoff_ms": 25,
}


@dataclass(frozen=True)
class Group:
    settings: Settings
    cluster: Cluster
    size: int
    """The number of partitions, which is fixed at the first start."""
    key: bytes

    def topic(self, role: str) -> str:
        return _topic(self.settings, role)

    def partition(self, role: str, number: int = 0) -> TopicPartition:
        return TopicPartition(self.topic(role), number)

    def producer(self, **options: Any) -> Any:
        producer = self.cluster.connect(KafkaProducer, **_WRITING | options)
        producer._unregister_cleanup()  # At exit it would print a traceback if Kafka is away.
        return producer

    def start_afresh(self, cause: str) -> NavtropyError:
        return _start_afresh(self.settings, cause)


def abandon(producer: Any) -> None:
    """Close a producer, whatever it has yet to send."""
    # With records waiting, `close` raises before it stops the sender, which would then run on.
    producer._sender.force_close()
    with suppress(KafkaError):
        producer.close(timeout=1)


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
    board = TopicPartition(_topic(settings, "board"), 0)
    with closing(Tail(cluster, board)) as tail:
        found = next((record for record in tail.until() if record.key.startswith(IDENTITY)), None)
        if found is None:
            proposal = Part(meta=new_identity(settings.input).meta | {"topics": layout})
            key = IDENTITY + secrets.token_hex(8).encode()  # Compaction must keep the first.
            records = tail.until(send_one(cluster, board, key, proposal.to_bytes()) + 1)
            found = next(record for record in records if record.key.startswith(IDENTITY))
    identity = Part.from_bytes(found.value)
    if identity.meta["topics"] != layout:
        raise _start_afresh(settings, "one of its topics was deleted or given more partitions")
    return Group(settings, cluster, size, hash_key(identity, settings.input))


def _make_topics(admin: Any, settings: Settings, address: Address) -> tuple[int, dict[str, Any]]:
    """The group's size, and the id and number of partitions of each of its topics."""

    def shapes(names: list[str]) -> dict[str, Any]:
        return {
            topic["name"]: [str(topic.get("topic_id")), len(topic["partitions"])]
            for topic in admin.describe_topics(names)
            if for_code(topic["error_code"]) is NoError
        }

    clicks = _topic(settings, "clicks")
    if not (sized := shapes([clicks]) or shapes(list(address.topics))):
        raise UnknownTopicOrPartitionError(",".join(address.topics))
    size = max(partitions for _, partitions in sized.values())
    wanted = {
        clicks: (size, _QUEUE),
        _topic(settings, "transitions"): (1, _QUEUE),
        _topic(settings, "state"): (size + 1, _TABLE),
        _topic(settings, "board"): (1, _TABLE | {"segment.bytes": str(1 << 20)}),
    }
    for name in sorted(wanted.keys() - shapes(list(wanted)).keys()):
        shape = {"num_partitions": wanted[name][0], "configs": wanted[name][1]}
        for made in admin.create_topics({name: shape}, raise_errors=False)["topics"]:
            if (error := for_code(made["error_code"])) not in (NoError, TopicAlreadyExistsError):
                raise error(f"cannot create {name}")
    admin.wait_for_topics(list(wanted))
    layout = shapes(list(wanted))
    if missing := wanted.keys() - layout.keys():
        raise UnknownTopicOrPartitionError(",".join(missing))
    return layout[clicks][1], layout


def _topic(settings: Settings, role: str) -> str:
    return f"navtropy.{settings.server.group}.{role}"


def _start_afresh(settings: Settings, cause: str) -> NavtropyError:
    return NavtropyError(
        f"the group {settings.server.group} cannot go on, because {cause}: delete the topics "
        f"{_topic(settings, '*')} or give --group a new name, and all is counted again"
    )
