"""A thread for the questions that block: which partitions exist, and where they begin and end."""

import logging
import threading
import time
from dataclasses import dataclass
from typing import Any

from kafka import KafkaAdminClient, TopicPartition
from kafka.errors import NoError, UnknownTopicOrPartitionError, for_code
from kafka.protocol.consumer import OffsetSpec

from navtropy.sources.kafka.connection import Address, Cluster

log = logging.getLogger(__name__)

INTERVAL = 1.0
STALE_AFTER = 10.0


@dataclass(frozen=True)
class Metadata:
    requested_at: float
    topic_ids: dict[str, str]
    """A topic that is deleted and made again gets a new one."""
    offsets: dict[TopicPartition, range]
    """From the log start offset to the last stable one, where the first open transaction begins."""


class MetadataPoller:
    def __init__(self, cluster: Cluster, address: Address, share: tuple[int, int]) -> None:
        self._first, self._step = share
        self._cluster, self._address = cluster, address
        self._metadata: Metadata | None = None
        self.fault: str | None = None
        """Why nothing can be read, if that is known."""
        self._missing: set[str] = set()
        self._closing = threading.Event()
        threading.Thread(target=self._run, name="kafka-metadata", daemon=True).start()

    @property
    def latest(self) -> Metadata | None:
        """None while the cluster does not answer."""
        metadata = self._metadata
        if metadata and time.monotonic() - metadata.requested_at < STALE_AFTER:
            return metadata
        return None

    def close(self) -> None:
        self._closing.set()

    def _run(self) -> None:
        servers, logged_at = ",".join(self._address.servers), None
        while not self._closing.is_set():
            try:
                with self._cluster.connect(KafkaAdminClient, request_timeout_ms=10_000) as admin:
                    while not self._closing.is_set():
                        self._metadata = self._request(admin)
                        if logged_at:
                            log.info("Kafka at %s answers again", servers)
                            logged_at = None
                        self._closing.wait(INTERVAL)
            except Exception as error:  # If this thread ended, the source would never read again.
                self._metadata, self.fault = None, self._cluster.explain(error)
                if logged_at is None or time.monotonic() - logged_at > 60:
                    log.error("Kafka at %s cannot be read, trying again: %s", servers, self.fault)
                    logged_at = time.monotonic()
                self._closing.wait(INTERVAL)

    def _request(self, admin: Any) -> Metadata:
        requested_at, topic_ids, partitions = time.monotonic(), {}, []
        for topic in admin.describe_topics(list(self._address.topics)):
            name, error = topic["name"], for_code(topic["error_code"])
            if error is NoError:
                topic_ids[name] = str(topic.get("topic_id"))
                numbers = range(self._first, len(topic["partitions"]), self._step)
                partitions += [TopicPartition(name, number) for number in numbers]
            elif error is not UnknownTopicOrPartitionError:
                raise error(name)
        missing = set(self._address.topics) - set(topic_ids)
        for name in missing - self._missing:
            log.warning("waiting for the topic %s, which does not exist", name)
        self._missing = missing
        fault = None if topic_ids else f"the topic {', '.join(sorted(missing))} does not exist"
        first, last = (
            admin.list_partition_offsets(dict.fromkeys(partitions, end), "read_committed", 5_000)
            for end in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
        )
        offsets = {p: range(first[p].offset, last[p].offset) for p in sorted(partitions)}
        self.fault = fault
        return Metadata(requested_at, topic_ids, offsets)
