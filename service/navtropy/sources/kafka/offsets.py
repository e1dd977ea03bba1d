"""How far each partition has been read, and what to do when that offset no longer exists."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from kafka import TopicPartition

from navtropy.sources.kafka.metadata import Metadata
from navtropy.sources.source import Chunk, Position

log = logging.getLogger(__name__)


@dataclass
class PartitionState:
    stream: str
    offset: int
    """Of the next record to read."""
    end: int = 0
    """The offset up to which there are records to read, as far as we know."""
    highwater: int | None = None

    def skip_to(self, offset: int, reason: str) -> Chunk:
        """Returns a chunk that counts the offsets passed over as drops."""
        log.error(
            "offsets %d to %d of %s cannot be read, and are counted as %s",
            *(self.offset, offset - 1, self.stream, reason),
        )
        skipped, self.offset = offset - self.offset, offset
        return Chunk(self.stream, b"", Counter({reason: skipped}))


class Offsets:
    def __init__(self, position: Position) -> None:
        self._topic_ids = {topic: saved["id"] for topic, saved in position.items()}
        self.states: dict[TopicPartition, PartitionState] = {}
        for partition, offset in offsets_in(position).items():
            self._state(partition, offset)

    def position(self) -> Position:
        position: Position = {t: {"id": id_, "offsets": {}} for t, id_ in self._topic_ids.items()}
        for partition, state in self.states.items():
            position[partition.topic]["offsets"][str(partition.partition)] = state.offset
        return position

    def validate(self, metadata: Metadata, *, refused: bool) -> Iterator[Chunk]:
        """Move each offset to one that exists, and yield the drops for what lies between.

        An offset past the end moves only once a broker has `refused` one, because a new leader
        may at first report an end that is too low.
        """
        known = set(self._topic_ids)
        for topic, topic_id in metadata.topic_ids.items():
            if self._topic_ids.get(topic, topic_id) != topic_id:
                log.error(
                    "%s is not the topic that was read before; reading it from its start", topic
                )
                self.states = {p: state for p, state in self.states.items() if p.topic != topic}
            self._topic_ids[topic] = topic_id
        for partition, available in metadata.offsets.items():
            state = self._state(partition, 0 if partition.topic in known else available.start)
            if state.offset < available.start:
                yield state.skip_to(available.start, "lost_to_retention")
            elif state.offset > available.stop and refused:
                log.error(
                    "the broker has lost the end of %s; going back from offset %d to %d",
                    *(state.stream, state.offset, available.stop),
                )
                state.offset = available.stop

    def _state(self, partition: TopicPartition, offset: int) -> PartitionState:
        state = PartitionState(f"{partition.topic}/{partition.partition}", offset)
        return self.states.setdefault(partition, state)


def offsets_in(position: Position) -> dict[TopicPartition, int]:
    return {
        TopicPartition(topic, int(partition)): offset
        for topic, saved in position.items()
        for partition, offset in saved["offsets"].items()
    }
