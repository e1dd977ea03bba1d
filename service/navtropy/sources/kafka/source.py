"""The Kafka source: it reads its partitions from its own offsets, and joins no group."""

import logging
import time
from collections import Counter
from collections.abc import Set
from dataclasses import dataclass
from typing import Any

from kafka import TopicPartition
from kafka.errors import CorruptRecordError, KafkaError, OffsetOutOfRangeError

from navtropy.config.kafka import KafkaSettings
from navtropy.sources.kafka.batches import Lines
from navtropy.sources.kafka.commits import OffsetCommitter
from navtropy.sources.kafka.connection import Address, Cluster
from navtropy.sources.kafka.damage import first_readable
from navtropy.sources.kafka.metadata import Metadata, MetadataPoller
from navtropy.sources.source import Chunk, Position, Progress

log = logging.getLogger(__name__)


@dataclass
class _PartitionState:
    stream: str
    offset: int
    """Of the next record to read."""
    end: int = 0
    """The offset up to which there are records to read, as far as we know."""
    highwater: int | None = None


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
        self._topic_ids = {topic: saved["id"] for topic, saved in (position or {}).items()}
        self._states: dict[TopicPartition, _PartitionState] = {}
        for partition, offset in _offsets(position or {}).items():
            self._state(partition, offset)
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
        existing = self._metadata.offsets if self._metadata else self._states
        states = [self._states[p] for p in existing if p.topic in self._topics]
        disconnected = not self._consumer
        return {
            state.stream: Progress(
                disconnected or state.offset < state.end, max(state.end - state.offset, 0)
            )
            for state in states
        } or {self.name: Progress(behind=not self._metadata)}

    def position(self) -> Position:
        position: Position = {t: {"id": id_, "offsets": {}} for t, id_ in self._topic_ids.items()}
        for partition, state in self._states.items():
            position[partition.topic]["offsets"][str(partition.partition)] = state.offset
        return position

    def saved(self, latest: Position, oldest: Position) -> None:
        existing = self._metadata.offsets if self._metadata else {}
        self._committer.commit(
            {p: offset for p, offset in _offsets(latest).items() if p in existing}
        )

    def close(self) -> None:
        self._close_consumer()
        self._poller.close()
        self._committer.close()

    def _state(self, partition: TopicPartition, offset: int) -> _PartitionState:
        state = _PartitionState(f"{partition.topic}/{partition.partition}", offset)
        return self._states.setdefault(partition, state)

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
            self._states[partition].end = available.stop
        if not self._consumer and metadata.offsets:
            self._consumer = self._cluster.line_consumer()
            self._consumer.assign(list(metadata.offsets))
            for partition in metadata.offsets:
                self._consumer.seek(partition, self._states[partition].offset)

    def _validate_offsets(self, metadata: Metadata) -> None:
        """Move each offset to one that exists, and account for what lies between."""
        known = set(self._topic_ids)
        for topic, topic_id in metadata.topic_ids.items():
            if self._topic_ids.get(topic, topic_id) != topic_id:
                log.error(
                    "%s is not the topic that was read before; reading it from its start", topic
                )
                self._states = {p: state for p, state in self._states.items() if p.topic != topic}
            self._topic_ids[topic] = topic_id
        for partition, available in metadata.offsets.items():
            state = self._state(partition, 0 if partition.topic in known else available.start)
            if state.offset < available.start:
                self._skip(state, available.start, "lost_to_retention")
            elif state.offset > available.stop and isinstance(self._failure, OffsetOutOfRangeError):
                log.error(
                    "the broker has lost the end of %s; going back from offset %d to %d",
                    *(state.stream, state.offset, available.stop),
                )
                state.offset = available.stop
        if isinstance(self._failure, CorruptRecordError):
            for partition, available in metadata.offsets.items():
                state = self._states[partition]
                offset = first_readable(
                    self._cluster, partition, range(state.offset, available.stop)
                )
                if offset > state.offset:
                    self._skip(state, offset, "corrupt_record")

    def _skip(self, state: _PartitionState, offset: int, reason: str) -> None:
        log.error(
            "offsets %d to %d of %s cannot be read, and are counted as %s",
            *(state.offset, offset - 1, state.stream, reason),
        )
        self._chunks.append(Chunk(state.stream, b"", Counter({reason: offset - state.offset})))
        state.offset = offset

    def _fetch(self, paused: Set[str]) -> None:
        consumer = self._consumer
        states = {partition: self._states[partition] for partition in consumer.assignment()}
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

    def _add(self, state: _PartitionState, lines: Lines) -> None:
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


def _offsets(position: Position) -> dict[TopicPartition, int]:
    return {
        TopicPartition(topic, int(partition)): offset
        for topic, saved in position.items()
        for partition, offset in saved["offsets"].items()
    }
