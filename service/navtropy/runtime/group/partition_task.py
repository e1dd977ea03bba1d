"""A Reader for one share of the input and a Sessionizer for one share of the users.

They are not joined to each other: clicks go to their user's partition through the clicks topic.
"""

import logging
import time
from contextlib import ExitStack, closing
from functools import partial

from navtropy.runtime.commit_loop import Checkpoint, CommitLoop
from navtropy.runtime.group.click_sender import ClickSender
from navtropy.runtime.group.transition_sender import TransitionSender
from navtropy.runtime.heartbeat import Heartbeat
from navtropy.runtime.naming import Naming
from navtropy.runtime.reader import Reader
from navtropy.runtime.results import CheckpointStatus
from navtropy.runtime.sources import OpenSources, Positions
from navtropy.runtime.store.kafka import KafkaStore
from navtropy.runtime.transport.progress import ProgressTopic
from navtropy.runtime.transport.topics import Group
from navtropy.sources.kafka.source import KafkaSource
from navtropy.sources.source import Source
from navtropy.state.part import Parts, prefixed, under

log = logging.getLogger(__name__)

_COMMIT_SECONDS = 1.0
_IDLE_SECONDS = 0.25
_MOST_UNSENT = 500_000


def run_partition(group: Group, progress: ProgressTopic, number: int, heartbeat: Heartbeat) -> None:
    began, settings, share = time.monotonic(), group.settings, (number, group.size)
    url = settings.server.sources[0]
    sources: dict[str, Source] = {}

    def opener(positions: Positions) -> dict[str, Source]:
        sources["kafka"] = KafkaSource(url, settings.kafka, positions.get("kafka"), share)
        return sources

    def beat() -> bool:
        heartbeat.obstacle = sources["kafka"].fault
        return heartbeat.beat()

    with ExitStack() as opened:
        store = opened.enter_context(closing(KafkaStore(group, number)))
        task = PartitionTask(group, progress, number, opener, store.claim())
        opened.callback(task.close)
        took = time.monotonic() - began
        log.info("partition %d resumed in %.1f s, from %.1f MB", number, took, store.size / 1e6)
        interval = min(_COMMIT_SECONDS, settings.server.checkpoint_seconds)
        CommitLoop(task, store, interval).run(beat)


class PartitionTask:
    def __init__(
        self, group: Group, progress: ProgressTopic, number: int, opener: OpenSources, saved: Parts
    ) -> None:
        self._group, self._number = group, number
        self._naming = Naming(group.settings.input, group.first_naming)
        self._transitions = TransitionSender(group, number, self._naming, saved)
        self._reader = Reader(group.settings, group.key, opener, under("reader", saved))
        self._clicks = ClickSender(self._reader, group, progress, number, self._naming)
        if saved and (renamer := self._naming.renamer(saved.get("naming"))):
            self._transitions.rename(renamer)
            self._reader.rename(renamer)

    @property
    def urgent(self) -> bool:
        return self._clicks.unsent + self._transitions.unsent > _MOST_UNSENT

    def step(self, saving: CheckpointStatus) -> None:
        self._clicks.step()
        idle = min(_IDLE_SECONDS, self._group.settings.server.checkpoint_seconds)
        self._transitions.step(wait=0 if self._reader.busy else idle)

    def checkpoint(self) -> Checkpoint:
        position, reading = self._reader.save(), self._reader.report()
        output = [
            *self._clicks.send(reading.until),
            *self._transitions.send(),
            self._transitions.progress(reading).record(self._group, self._number),
        ]
        parts = prefixed("reader", position) | self._transitions.save()
        on_safe = partial(self._reader.sources.saved, position["sources"])
        return Checkpoint(parts | {"naming": self._naming.to_part()}, on_safe, output=output)

    def close(self) -> None:
        self._reader.close()
        self._transitions.close()
