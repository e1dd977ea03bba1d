"""The Kafka source: it reads its partitions from its own offsets, and joins no group."""

import logging
import time
from collections import Counter
from collections.abc import Set
from dataclasses import dataclass
from typing import Any

from kafka import KafkaConsumer, TopicPartition
from kafka.errors import CorruptRecordError, KafkaError, OffsetOutOfRangeError

from navtropy.config.kafka import KafkaSettings
from navtropy.sources.kafka.connection import READING, Address, Cluster, explain
from navtropy.sources.kafka.damage import first_readable
from navtropy.sources.kafka.records import chunk_of, no_garbage_search
from navtropy.sources.kafka.survey import Survey, Surveyor
from navtropy.sources.source import Chunk, Position, Progress

log = logging.getLogger(__name__)


@dataclass
class _Place:
    """Where one partition stands."""

    stream: str
    offset: int
    end: int = 0
    highwater: int | None = None


class KafkaSource:
    """Every surprise is met in one way: drop the consumer, wait for a fresh survey, square our
    offsets with it, and start a new consumer."""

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
        self._places: dict[TopicPartition, _Place] = {}
        for partition, offset in _offsets(position or {}).items():
            self._place(partition, offset)
        self._topics = address.topics
        self._cluster = Cluster(address, settings)
        self._surveyor = Surveyor(self._cluster, address, settings.offsets_group, share)
        self._survey: Survey | None = None
        self._consumer: Any = None
        self._dropped_at = 0.0
        self._failure: Exception | None = None
        self._chunks: list[Chunk] = []

    def poll(self, paused: Set[str]) -> list[Chunk]:
        survey = self._surveyor.latest
        if self._consumer and not (survey and self._same_layout(survey)):
            self._drop_consumer()
        try:
            if survey and survey is not self._survey and survey.began > self._dropped_at:
                self._adopt(survey)
            if self._consumer:
                with no_garbage_search():
                    self._fetch(paused)
        except KafkaError as error:
            if type(error) is not type(self._failure):
                log.warning("reading %s failed, trying again: %s", self.name, explain(error))
            self._failure = error
            self._drop_consumer()
        empty_share = survey and survey.topic_ids and not survey.spans
        self.reachable = bool(self._consumer or empty_share) and not self._failure
        chunks, self._chunks = self._chunks, []
        return chunks

    def streams(self) -> dict[str, Progress]:
        surveyed = self._survey.spans if self._survey else self._places
        places = [self._places[p] for p in surveyed if p.topic in self._topics]
        unsure = not self._consumer
        return {
            place.stream: Progress(
                unsure or place.offset < place.end, max(place.end - place.offset, 0)
            )
            for place in places
        } or {self.name: Progress(behind=not self._survey)}

    def position(self) -> Position:
        position: Position = {t: {"id": id_, "offsets": {}} for t, id_ in self._topic_ids.items()}
        for partition, place in self._places.items():
            position[partition.topic]["offsets"][str(partition.partition)] = place.offset
        return position

    def saved(self, latest: Position, oldest: Position) -> None:
        existing = self._survey.spans if self._survey else {}
        self._surveyor.commit(
            {p: offset for p, offset in _offsets(latest).items() if p in existing}
        )

    def close(self) -> None:
        self._drop_consumer()
        self._surveyor.close()

    def _place(self, partition: TopicPartition, offset: int) -> _Place:
        place = _Place(f"{partition.topic}/{partition.partition}", offset)
        return self._places.setdefault(partition, place)

    def _same_layout(self, survey: Survey) -> bool:
        old = self._survey
        return bool(
            old and old.topic_ids == survey.topic_ids and list(old.spans) == list(survey.spans)
        )

    def _drop_consumer(self) -> None:
        if self._consumer:
            self._consumer.close(autocommit=False, timeout_ms=100)
        self._consumer, self._dropped_at = None, time.monotonic()

    def _adopt(self, survey: Survey) -> None:
        if not self._consumer:
            self._square(survey)
        self._survey = survey
        for partition, span in survey.spans.items():
            self._places[partition].end = span.stop
        if not self._consumer and survey.spans:
            self._consumer = self._cluster.connect(KafkaConsumer, **READING)
            self._consumer.assign(list(survey.spans))
            for partition in survey.spans:
                self._consumer.seek(partition, self._places[partition].offset)

    def _square(self, survey: Survey) -> None:
        """Move each offset to one that exists, and account for what lies between."""
        known = set(self._topic_ids)
        for topic, topic_id in survey.topic_ids.items():
            if self._topic_ids.get(topic, topic_id) != topic_id:
                log.error(
                    "%s is not the topic that was read before; reading it from its start", topic
                )
                self._places = {p: place for p, place in self._places.items() if p.topic != topic}
            self._topic_ids[topic] = topic_id
        for partition, span in survey.spans.items():
            place = self._place(partition, 0 if partition.topic in known else span.start)
            if place.offset < span.start:
                self._pass_over(place, span.start, "lost_to_retention")
            elif place.offset > span.stop and isinstance(self._failure, OffsetOutOfRangeError):
                log.error(
                    "the broker has lost the end of %s; going back from offset %d to %d",
                    *(place.stream, place.offset, span.stop),
                )
                place.offset = span.stop
        if isinstance(self._failure, CorruptRecordError):
            for partition, span in survey.spans.items():
                place = self._places[partition]
                offset = first_readable(self._cluster, partition, range(place.offset, span.stop))
                if offset > place.offset:
                    self._pass_over(place, offset, "corrupt_record")

    def _pass_over(self, place: _Place, offset: int, reason: str) -> None:
        log.error(
            "offsets %d to %d of %s cannot be read, and are counted as %s",
            *(place.offset, offset - 1, place.stream, reason),
        )
        self._chunks.append(Chunk(place.stream, b"", Counter({reason: offset - place.offset})))
        place.offset = offset

    def _fetch(self, paused: Set[str]) -> None:
        consumer = self._consumer
        places = {partition: self._places[partition] for partition in consumer.assignment()}
        resting = {partition for partition, place in places.items() if place.stream in paused}
        consumer.resume(*consumer.paused() - resting)
        consumer.pause(*resting)
        due = [p for p, place in places.items() if place.offset < place.end and p not in resting]
        fetched = consumer.poll(timeout_ms=100 if due else 1)
        for partition, records in fetched.items():
            self._chunks.append(chunk_of(places[partition].stream, records))
            places[partition].offset = records[-1].offset + 1
        for partition in due:
            if partition not in fetched:  # Transaction markers take up offsets too.
                places[partition].offset = consumer.position(partition, timeout_ms=0)
        for partition, place in places.items():
            # News of a burst comes sooner this way. The next survey takes back any part of it
            # that lies in an open transaction.
            if (highwater := consumer.highwater(partition)) not in (None, place.highwater):
                place.highwater, place.end = highwater, max(place.end, highwater)
        if fetched or all(place.offset == place.end for place in places.values()):
            self._failure = None


def _offsets(position: Position) -> dict[TopicPartition, int]:
    return {
        TopicPartition(topic, int(partition)): offset
        for topic, saved in position.items()
        for partition, offset in saved["offsets"].items()
    }
