"""The topic in which each task says, with every commit, how far it has got. All workers read it."""

import time
from collections.abc import Iterable
from contextlib import closing
from typing import Any

import orjson
from pydantic import BaseModel

from navtropy.runtime.heartbeat import Heartbeat
from navtropy.runtime.messages import InputReport
from navtropy.runtime.store.format import FORMAT, refuse_newer
from navtropy.runtime.transport.consumer import PartitionConsumer
from navtropy.runtime.transport.topics import IDENTITY, Group, OutputRecord

AGGREGATOR = "aggregator"

_STALE_SECONDS = 60
_REST_SECONDS = 0.25


class TaskProgress(BaseModel):
    format: int = FORMAT
    done: int
    """The task needs nothing before this offset of the topic that feeds it."""
    saved_at: float

    @property
    def fresh(self) -> bool:
        return time.time() < self.saved_at + _STALE_SECONDS

    def record(self, group: Group, task: int | str) -> OutputRecord:
        value = self.model_dump_json().encode()
        return OutputRecord(group.partition("board"), str(task).encode(), value)


class PartitionProgress(TaskProgress):
    reading: InputReport
    clock: int
    erasures: int


class AggregatorProgress(TaskProgress):
    read: int
    """The commands before this offset have been applied."""
    erasures: dict[int, int]
    """How many of each partition's erasures it has taken in."""
    alerts: str
    """Changes whenever the alerts do."""


class ProgressTopic:
    """One thread runs it, and any may read it."""

    def __init__(self, group: Group) -> None:
        self._group = group
        self._partitions: dict[int, PartitionProgress] = {}
        self.aggregator: AggregatorProgress | None = None

    @property
    def partitions(self) -> dict[int, PartitionProgress]:
        return self._partitions.copy()

    @property
    def complete(self) -> bool:
        return len(self._partitions) == self._group.size

    def run(self, heartbeat: Heartbeat) -> None:
        partition = self._group.partition("board")
        with closing(PartitionConsumer(self._group.cluster, partition)) as consumer:
            self.take(consumer.until())
            while heartbeat.beat():
                self.take(consumer.poll(0))
                heartbeat.stopping.wait(_REST_SECONDS)

    def take(self, records: Iterable[Any]) -> None:
        latest = {r.key.decode(): r.value for r in records if not r.key.startswith(IDENTITY)}
        for task, value in latest.items():
            fields = orjson.loads(value)
            refuse_newer(version := fields.get("format", 1))
            if version < FORMAT:  # It needs no migration: the task's next commit replaces it.
                continue
            if task == AGGREGATOR:
                self.aggregator = AggregatorProgress.model_validate(fields)
            else:
                self._partitions[int(task)] = PartitionProgress.model_validate(fields)
