"""A group's tasks joined by topics in memory, to be stepped by hand."""

from collections import defaultdict
from dataclasses import dataclass, field
from types import SimpleNamespace

from navtropy.config.settings import load_settings
from navtropy.runtime.group.aggregator_task import AggregatorTask
from navtropy.runtime.group.partition_task import PartitionTask
from navtropy.runtime.results import CheckpointStatus
from navtropy.runtime.transport.progress import ProgressTopic
from navtropy.runtime.transport.topics import Group
from navtropy.sources.source import Chunk, Progress
from tests.support.feeding import MemoryStore
from tests.support.oracles import json_lines


class ListSource:
    """Streams of chunks that a test appends to."""

    name, lag_unit, reachable, fault = "list", "records", True, None

    def __init__(self, streams, position):
        self._streams, self._read = streams, defaultdict(int, position or {})

    def poll(self, paused):
        ready = [name for name, at in self.streams().items() if at.behind and name not in paused]
        for name in ready:
            self._read[name] += 1
        return [Chunk(name, self._streams[name][self._read[name] - 1]) for name in ready]

    def streams(self):
        lags = {name: len(chunks) - self._read[name] for name, chunks in self._streams.items()}
        return {name: Progress(lag > 0, lag) for name, lag in lags.items()}

    def position(self):
        return dict(self._read)

    def saved(self, latest, oldest):
        pass

    def close(self):
        pass


def opener(streams):
    return lambda positions: {"list": ListSource(streams, positions.get("list"))}


@dataclass(frozen=True)
class MemoryGroup(Group):
    logs: dict = field(default_factory=lambda: defaultdict(list))

    def consumer(self, partition, offset):
        def poll(wait):
            nonlocal offset
            records, offset = self.logs[partition][offset:], len(self.logs[partition])
            return records

        return SimpleNamespace(poll=poll, close=lambda: None)

    def write(self, records):
        for to, key, value in records:
            self.logs[to].append(SimpleNamespace(key=key, value=value, offset=len(self.logs[to])))


class Tasks:
    """Partition n reads the streams `inputs[n]`."""

    def __init__(self, settings, inputs):
        self.group = MemoryGroup(settings, None, len(inputs), bytes(16))
        self.progress, self._inputs = ProgressTopic(self.group), inputs
        self.stores = [MemoryStore() for _ in range(len(inputs) + 1)]
        self.restart()

    def restart(self):
        *saved, last = (store.load() for store in self.stores)
        self.partitions = [
            PartitionTask(self.group, self.progress, n, opener(self._inputs[n]), parts)
            for n, parts in enumerate(saved)
        ]
        self.aggregator = AggregatorTask(self.group, self.progress, last, owner=True)

    def step(self):
        """Each task works and commits once."""
        board = self.group.logs[self.group.partition("board")]
        for task, store in zip([*self.partitions, self.aggregator], self.stores, strict=True):
            if task is self.aggregator:
                task.publisher.requests.wake()
            task.step(CheckpointStatus())
            checkpoint = task.checkpoint()
            store.commit(checkpoint.parts)
            self.group.write(checkpoint.output)
            checkpoint.deliver()
            checkpoint.on_safe()
            self.progress.take(board)
            board.clear()


def settings_with(page_rules=None, **counts):
    server = {"group": "g", "sources": ["clicks"], "hold_seconds": 0}
    return load_settings(None, server=server, counts=counts, input=page_rules or {})


def deliver(tasks, inputs, clicks):
    for number, streams in enumerate(inputs):
        streams["log"].append(json_lines(clicks[number :: len(inputs)]).encode())
    for _ in range(4):
        tasks.step()
