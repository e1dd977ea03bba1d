"""Which partitions Kafka's group coordinator gives to this worker.

Only progress depends on the answer. Exactness comes from the fencing in `KafkaStore`, so work goes
on through a rebalance, and stops only on the partitions that have really moved.
"""

from collections.abc import Collection
from typing import Any

from kafka import ConsumerRebalanceListener, KafkaConsumer, TopicPartition
from kafka.coordinator.assignors.sticky.sticky_assignor import StickyPartitionAssignor
from kafka.errors import InvalidSessionTimeoutError

from navtropy.runtime.heartbeat import Heartbeat
from navtropy.runtime.transport.topics import Group
from navtropy.sources.kafka.connection import READING

_NO_MEMBER = "waiting for the group's coordinator"


class _Assignment(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, consumer: Any) -> None:
        self._consumer = consumer
        self.numbers = frozenset[int]()
        self.is_member = False

    def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        self._consumer.pause(*assigned)  # Each partition's own thread reads it.
        self.numbers = frozenset(each.partition for each in assigned)
        self.is_member = True

    def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        pass

    def on_partitions_lost(self, lost: Collection[TopicPartition]) -> None:
        self.numbers, self.is_member = frozenset(), False


class Membership:
    def __init__(self, group: Group) -> None:
        self._group = group
        self._assignment = _Assignment(None)

    @property
    def partitions(self) -> frozenset[int]:
        return self._assignment.numbers.intersection(range(self._group.size))

    def run(self, heartbeat: Heartbeat) -> None:
        heartbeat.obstacle = _NO_MEMBER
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
        consumer = self._group.cluster.connect(KafkaConsumer, **READING | options)
        assignment = self._assignment = _Assignment(consumer)
        try:
            consumer.subscribe([self._group.topic("clicks")], listener=assignment)
            while heartbeat.beat():
                consumer.poll(timeout_ms=1000)
                heartbeat.obstacle = None if assignment.is_member else _NO_MEMBER
        except InvalidSessionTimeoutError as error:
            raise InvalidSessionTimeoutError(
                "kafka.worker_timeout_seconds must lie between the broker's "
                "group.min.session.timeout.ms (6 s by default) and group.max.session.timeout.ms"
            ) from error
        finally:
            assignment.numbers = frozenset()
            consumer.close(autocommit=False, timeout_ms=2000)
