"""Finding the far side of a batch that fails its checksum."""

import time
from bisect import bisect_left

from kafka import TopicPartition
from kafka.errors import CorruptRecordError, KafkaTimeoutError

from navtropy.sources.kafka.connection import Cluster

_PATIENCE = 10.0


def first_readable(cluster: Cluster, partition: TopicPartition, offsets: range) -> int:
    """The first of these offsets that can be read, or their end.

    A damaged batch's header cannot be trusted to tell where it ends, so this searches for that.
    """

    def readable(offset: int) -> bool:
        consumer = cluster.line_consumer(max_partition_fetch_bytes=1)
        try:
            consumer.assign([partition])
            consumer.seek(partition, offset)
            deadline = time.monotonic() + _PATIENCE
            while consumer.position(partition, timeout_ms=0) == offset:
                if time.monotonic() > deadline:
                    raise KafkaTimeoutError(f"no answer for {partition.topic}")
                consumer.poll(timeout_ms=50, max_records=1)
        except CorruptRecordError:
            return False
        finally:
            consumer.close()
        return True

    low, high = 0, 0
    while high < len(offsets) and not readable(offsets[high]):
        low, high = high + 1, 2 * high + 1
    return offsets.start + bisect_left(offsets, True, low, min(high, len(offsets)), key=readable)
