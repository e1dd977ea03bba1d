"""A thread for the questions that block: which partitions exist, and where they begin and end."""

import logging
import threading
import time
from dataclasses import dataclass
from typing import Any

from kafka import KafkaAdminClient, TopicPartition
from kafka.errors import KafkaError, NoError, UnknownTopicOrPartitionError, for_code
from kafka.protocol.consumer import OffsetSpec
from kafka.structs import OffsetAndMetadata

from navtropy.sources.kafka.connection import Address, Cluster, explain

log = logging.getLogger(__name__)

INTERVAL = 1.0
STALE_AFTER = 10.0


@dataclass(frozen=True)
class Survey:
    began: float
    topic_ids: dict[str, str]
    """A topic that is deleted and made again gets a new one."""
    spans: dict[TopicPartition, range]
    """The offsets that can be read, up to the first open transaction."""


class Surveyor:
    """It also commits offsets, which only lag tools read and so nothing needs to wait for."""

    def __init__(
        self, cluster: Cluster, address: Address, group: str, share: tuple[int, int]
    ) -> None:
        self._first, self._step = share
        self._cluster, self._address, self._group = cluster, address, group
        self._survey: Survey | None = None
        self._offsets: dict[TopicPartition, int] = {}
        self._committed = self._offsets
        self._missing: set[str] = set()
        self._commit_refused = False
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="kafka-survey", daemon=True)
        self._thread.start()

    @property
    def latest(self) -> Survey | None:
        """None while the cluster does not answer."""
        survey = self._survey
        return survey if survey and time.monotonic() - survey.began < STALE_AFTER else None

    def commit(self, offsets: dict[TopicPartition, int]) -> None:
        self._offsets = offsets

    def close(self) -> None:
        self._closing.set()
        self._thread.join(2 if self._survey else 0)  # Time for the last commit.

    def _run(self) -> None:
        servers, logged = ",".join(self._address.servers), None
        while not self._closing.is_set():
            try:
                with self._cluster.connect(KafkaAdminClient, request_timeout_ms=10_000) as admin:
                    while not self._closing.is_set():
                        self._survey = self._take(admin)
                        if logged:
                            log.info("Kafka at %s answers again", servers)
                            logged = None
                        self._closing.wait(INTERVAL)
                        self._commit(admin)
            except Exception as error:  # Whatever it is, the source must not go blind for good.
                self._survey = None
                cause = explain(error)
                if logged is None or time.monotonic() - logged > 60:
                    log.error("Kafka at %s cannot be read, trying again: %s", servers, cause)
                    logged = time.monotonic()
                self._closing.wait(INTERVAL)

    def _take(self, admin: Any) -> Survey:
        began, topic_ids, partitions = time.monotonic(), {}, []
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
        first, last = (
            admin.list_partition_offsets(dict.fromkeys(partitions, end), "read_committed", 5_000)
            for end in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
        )
        spans = {p: range(first[p].offset, last[p].offset) for p in sorted(partitions)}
        return Survey(began, topic_ids, spans)

    def _commit(self, admin: Any) -> None:
        offsets = self._offsets
        if offsets is self._committed:
            return
        wanted = {p: OffsetAndMetadata(offset, "", -1) for p, offset in offsets.items()}
        try:
            for error in admin.alter_group_offsets(self._group, wanted).values():
                if error is not NoError:
                    raise error
            self._committed, self._commit_refused = offsets, False
        except KafkaError as error:
            if not self._commit_refused and not error.retriable:
                log.warning(
                    "cannot commit to the group %s, so lag tools are wrong; counting goes on: %s",
                    self._group,
                    explain(error),
                )
                self._commit_refused = True
