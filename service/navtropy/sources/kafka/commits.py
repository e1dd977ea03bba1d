"""A thread that commits offsets to a consumer group. Only lag tools read them, so nothing waits."""

import logging
import threading
import time
from typing import Any

from kafka import KafkaAdminClient, TopicPartition
from kafka.errors import NoError
from kafka.structs import OffsetAndMetadata

from navtropy.sources.kafka.connection import Cluster

log = logging.getLogger(__name__)

INTERVAL = 1.0
WARN_AFTER = 30.0
"""A coordinator that moves is found again well within this time, and deserves no warning."""


class OffsetCommitter:
    def __init__(self, cluster: Cluster, group: str) -> None:
        self._cluster, self._group = cluster, group
        self._wanted: dict[TopicPartition, int] = {}
        self._committed = self._wanted
        self._admin: Any = None
        self._failing_since: float | None = None
        self._warned = False
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="kafka-commits", daemon=True)
        self._thread.start()

    def commit(self, offsets: dict[TopicPartition, int]) -> None:
        self._wanted = offsets

    def close(self) -> None:
        self._closing.set()
        self._thread.join(0 if self._failing_since else 2)  # Time for the last commit.

    def _run(self) -> None:
        closing = False
        while not closing:
            closing = self._closing.wait(INTERVAL)
            if (offsets := self._wanted) and offsets is not self._committed:
                try:
                    self._send(offsets)
                except Exception as error:  # If this thread ended, lag would seem to grow for good.
                    self._failed(error)
        self._disconnect()

    def _send(self, offsets: dict[TopicPartition, int]) -> None:
        if not self._admin:
            self._admin = self._cluster.connect(KafkaAdminClient, request_timeout_ms=5_000)
        wanted = {p: OffsetAndMetadata(offset, "", -1) for p, offset in offsets.items()}
        for error in self._admin.alter_group_offsets(self._group, wanted).values():
            if error is not NoError:
                raise error
        if self._warned:
            log.info("offsets are committed to the group %s again", self._group)
        self._committed, self._failing_since, self._warned = offsets, None, False

    def _failed(self, error: Exception) -> None:
        self._disconnect()  # An admin client never forgets a coordinator, even one that has moved.
        self._failing_since = self._failing_since or time.monotonic()
        lasting = time.monotonic() - self._failing_since > WARN_AFTER
        if not self._warned and (lasting or not getattr(error, "retriable", False)):
            log.warning(
                "cannot commit to the group %s, so lag tools are wrong; counting goes on: %s",
                *(self._group, self._cluster.explain(error)),
            )
            self._warned = True

    def _disconnect(self) -> None:
        if self._admin:
            self._admin.close()
        self._admin = None
