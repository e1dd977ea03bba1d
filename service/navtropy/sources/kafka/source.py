"""The Kafka source: it reads its partitions from its own offsets, and joins no group."""

import logging
import time
from collections.abc import Set
from typing import Any

from kafka.errors import CorruptRecordError, KafkaError, OffsetOutOfRangeError

from navtropy.config.kafka import KafkaSettings
from navtropy.sources.kafka.batches import Lines
from navtropy.sources.kafka.commits import OffsetCommitter
from navtropy.sources.kafka.connection import Address, Cluster
from navtropy.sources.kafka.damage import first_readable
from navtropy.sources.kafka.metadata import Metadata, MetadataPoller
from navtropy.sources.kafka.offsets import Offsets, PartitionState, offsets_in
from navtropy.sources.source import Chunk, Position, Progress

log = logging.getLogger(__name__)


class KafkaSource:
    """Every failure is handled in one way: close the consumer, wait for fresh metadata, move any
    offset that no longer exists, and start a new consumer."""

    lag_unit = "records"

    def __init__(
        self,
        url: str,
        settings: KafkaSettings,
        position: Position | None,
        share: tuple[int, int] = (0, 1),
    ) -> None:
        """A `share` of (1, 4) is every fourth partition, from partition 1."""
        address = Address.parse(url)
        self.name = url
        self.reachable = False
        self._offsets = Offsets(position or {})
        self._topics = address.topics
        self._cluster = Cluster(address, settings)
        self._poller = MetadataPoller(self._cluster, address, share)
        self._committer = OffsetCommitter(self._cluster, settings.offsets_group)
        self._metadata: Metadata | None = None
        self._consumer: Any = None
        self._closed_at = 0.0
        self._failure: Exception | None = None
        self._chunks: list[Chunk] = []
        self._warned_of_binary = False

    def poll(self, paused: Set[str]) -> list[Chunk]:
        metadata = self._poller.latest
        if self._consumer and not (metadata and self._same_partitions(metadata)):
            self._close_consumer()
        try:
            if (
                metadata
                and metadata is not self._metadata
                and metadata.requested_at > self._closed_at
            ):
                self._update(metadata)
            if self._consumer:
                self._fetch(paused)
        except KafkaError as error:
            if type(error) is not type(self._failure):
                cause = self._cluster.explain(error)
                log.warning("reading %s failed, trying again: %s", self.name, cause)
            self._failure = error
            self._close_consumer()
        empty_share = metadata and metadata.topic_ids and not metadata.offsets
        self.reachable = bool(self._consumer or empty_share) and not self._failure
        chunks, self._chunks = self._chunks, []
        return chunks

    @property
    def fault(self) -> str | None:
        fetching = self._cluster.explain(self._failure) if self._failure else None
        return self._poller.fault or fetching

    def streams(self) -> dict[str, Progress]:
        existing = self._metadata.offsets if self._metadata else self._offsets.states
        states = [self._offsets.states[p] for p in existing if p.topic in self._topics]
        disconnected = not self._consumer
        return {
            state.stream: Progress(
                disconnected or state.offset < state.end, max(state.end - state.offset, 0)
            )
            for state in states
        } or {self.name: Progress(behind=not self._metadata)}

    def position(self) -> Position:
        return self._offsets.position()

    def saved(self, latest: Position, oldest: Position) -> None:
        existing = self._metadata.offsets if self._metadata else {}
        self._committer.commit(
            {p: offset for p, offset in offsets_in(latest).items() if p in existing}
        )

    def close(self) -> None:
        self._close_consumer()
        self._poller.close()
        self._committer.close()

    def _same_partitions(self, metadata: Metadata) -> bool:
        old = self._metadata
        return bool(
            old
            and old.topic_ids == metadata.topic_ids
            and list(old.offsets) == list(metadata.offsets)
        )

    def _close_consumer(self) -> None:
        if self._consumer:
            self._consumer.close(autocommit=False, timeout_ms=100)
        self._consumer, self._closed_at = None, time.monotonic()

    def _update(self, metadata: Metadata) -> None:
        if not self._consumer:
            self._validate_offsets(metadata)
        self._metadata = metadata
        for partition, available in metadata.offsets.items():
            self._offsets.states[partition].end = available.stop
        if not self._consumer and metadata.offsets:
            self._consumer = self._cluster.line_consumer()
            self._consumer.assign(list(metadata.offsets))
            for partition in metadata.offsets:
                self._consumer.seek(partition, self._offsets.states[partition].offset)

    def _validate_offsets(self, metadata: Metadata) -> None:
        refused = isinstance(self._failure, OffsetOutOfRangeError)
        self._chunks += self._offsets.validate(metadata, refused=refused)
        if isinstance(self._failure, CorruptRecordError):
            for partition, available in metadata.offsets.items():
                state = self._offsets.states[partition]
                unread = range(state.offset, available.stop)
                if (offset := first_readable(self._cluster, partition, unread)) > state.offset:
                    self._chunks.append(state.skip_to(offset, "corrupt_record"))

    def _fetch(self, paused: Set[str]) -> None:
        consumer = self._consumer
        states = {partition: self._offsets.states[partition] for partition in consumer.assignment()}
        to_pause = {partition for partition, state in states.items() if state.stream in paused}
        consumer.resume(*consumer.paused() - to_pause)
        consumer.pause(*to_pause)
        behind = [
            p for p, state in states.items() if state.offset < state.end and p not in to_pause
        ]
        fetched = consumer.poll(timeout_ms=100 if behind else 1)
        for partition, pieces in fetched.items():
            for lines in pieces:
                self._add(states[partition], lines)
        for partition, state in states.items():
            # A fetch tells of new records sooner than the metadata does. Those of an open
            # transaction cannot be read yet, so the next metadata may lower `end` again.
            if (highwater := consumer.highwater(partition)) not in (None, state.highwater):
                state.highwater, state.end = highwater, max(state.end, highwater)
        if fetched or all(state.offset == state.end for state in states.values()):
            self._failure = None

    def _add(self, state: PartitionState, lines: Lines) -> None:
        if "binary_record" in lines.dropped and not self._warned_of_binary:
            log.warning(
                "%s has Avro, Protobuf or other binary records, which are counted as "
                "binary_record: navtropy reads JSON and log lines",
                state.stream,
            )
            self._warned_of_binary = True
        if chunk := Chunk(state.stream, lines.data, lines.dropped):
            self._chunks.append(chunk)
        state.offset = lines.next_offset
