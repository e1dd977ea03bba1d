"""Which partitions Kafka's group coordinator gives to this worker.

Only progress depends on the answer. Exactness comes from the fencing in `Ledger`, so work goes on
through a rebalance, and stops only on the partitions that have really moved.
"""

from collections.abc import Iterable

from kafka import ConsumerRebalanceListener, KafkaConsumer, TopicPartition
from kafka.coordinator.assignors.sticky.sticky_assignor import StickyPartitionAssignor

from navtropy.sources.kafka.connection import READING
from navtropy.workers.group import Group
from navtropy.workers.jobs import Pulse


class Membership(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, group: Group) -> None:
        self._group = group
        self.partitions = frozenset[int]()

    def run(self, pulse: Pulse) -> None:
        settings = self._group.settings
        timeout = int(1000 * settings.kafka.worker_timeout_seconds)
        options = {
            "group_id": settings.server.group,
            "session_timeout_ms": timeout,
            "heartbeat_interval_ms": min(timeout // 4, 1000),
            "max_poll_interval_ms": 2 * timeout,
            "partition_assignment_strategy": [StickyPartitionAssignor],
            "auto_offset_reset": "latest",
            "retry_backoff_ms": 250,
        }
        consumer = self._consumer = self._group.cluster.connect(KafkaConsumer, **READING | options)
        try:
            consumer.subscribe([self._group.topic("clicks")], listener=self)
            while pulse.beat():
                consumer.poll(timeout_ms=1000)
        finally:
            self.partitions = frozenset()
            consumer.close(autocommit=False, timeout_ms=2000)

    def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        self._consumer.pause(*assigned)
        self.partitions = frozenset(p.partition for p in assigned if p.partition < self._group.size)

    def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        pass

    def on_partitions_lost(self, lost: Iterable[TopicPartition]) -> None:
        self.partitions = frozenset()
