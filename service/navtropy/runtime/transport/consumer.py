"""Reading one partition of the group's own topics."""

import time
from collections.abc import Iterator
from typing import Any

from kafka import KafkaConsumer, TopicPartition
from kafka.errors import KafkaTimeoutError

from navtropy.sources.kafka.connection import READING, Cluster

PATIENCE_SECONDS = 30

_OPTIONS = READING | {"fetch_max_wait_ms": 1000, "max_partition_fetch_bytes": 4 << 20}


class PartitionConsumer:
    """Yields committed records only."""

    def __init__(
        self, cluster: Cluster, partition: TopicPartition, offset: int | None = None
    ) -> None:
        self._partition = partition
        self._consumer = cluster.connect(KafkaConsumer, **_OPTIONS)
        self._consumer.assign([partition])
        if offset is None:
            self._consumer.seek_to_beginning(partition)
        else:
            self._consumer.seek(partition, offset)

    def poll(self, wait: float) -> list[Any]:
        return list(self._consumer.poll(timeout_ms=1000 * wait).get(self._partition, ()))

    def until(self, end: int | None = None) -> Iterator[Any]:
        """The records before an offset, or before the first transaction that is still open."""
        if end is None:
            ends = self._consumer.end_offsets([self._partition], 1000 * PATIENCE_SECONDS)
            end = ends[self._partition]
        position, moved_at = -1, time.monotonic()
        while (now := self._consumer.position(self._partition, timeout_ms=100) or 0) < end:
            if now > position:
                position, moved_at = now, time.monotonic()
            elif time.monotonic() > moved_at + PATIENCE_SECONDS:
                raise KafkaTimeoutError(f"no answer for {self._partition.topic}")
            yield from (record for record in self.poll(0.1) if record.offset < end)
        self._consumer.seek(self._partition, end)

    def close(self) -> None:
        self._consumer.close(autocommit=False, timeout_ms=100)
