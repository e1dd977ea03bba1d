"""Reaching a stage from any worker, by way of the group's topics."""

import threading
import time
from collections.abc import Callable

import numpy as np

from navtropy.clicks.batch import CLICK
from navtropy.errors import NavtropyError
from navtropy.runtime.commands import Command, EraseUser, to_json
from navtropy.runtime.group.transition_sender import restored_sessionizer
from navtropy.runtime.store.kafka import read_checkpoint
from navtropy.runtime.transport import envelope
from navtropy.runtime.transport.consumer import PATIENCE_SECONDS
from navtropy.runtime.transport.progress import ProgressTopic
from navtropy.runtime.transport.topics import Group, send_one
from navtropy.sessions.profile import Profile
from navtropy.state.part import Part

_PENDING = "the change is recorded, and takes effect when the workers have caught up"

_one_checkpoint_in_memory = threading.Lock()


def find_user(group: Group, user: int) -> Profile | None:
    """From the last checkpoint of the user's partition."""
    with _one_checkpoint_in_memory:
        saved = read_checkpoint(group, _partition_of(group, user))
        return restored_sessionizer(group.settings, saved).profile(user)


def execute(group: Group, progress: ProgressTopic, command: Command) -> None:
    deadline = time.monotonic() + group.settings.server.hold_seconds + PATIENCE_SECONDS
    message = Part(meta={"command": to_json(command)})

    def wait_until(condition: Callable[[], object], otherwise: str = _PENDING) -> None:
        while not condition():
            if time.monotonic() > deadline:
                raise NavtropyError(otherwise)
            time.sleep(0.1)

    def send(role: str, number: int) -> int:
        (record,) = envelope.records(group.partition(role, number), "operator", message)
        return send_one(group.cluster, *record)

    if not isinstance(command, EraseUser):
        offset = send("transitions", 0)
        wait_until(lambda: progress.aggregator and progress.aggregator.read > offset)
        return

    # An erasure has a row, so that it takes its place in time behind every click that was read.
    before, number = progress.partitions, _partition_of(group, command.user)
    wait_until(
        lambda: (
            progress.complete
            and all(latest is not before.get(n) for n, latest in progress.partitions.items())
        ),
        "nothing was erased, because a partition has no worker: try again",
    )
    row = message.arrays["rows"] = np.zeros(1, CLICK)
    row["time"] = message.meta["until"] = max(
        p.reading.span.newest for p in progress.partitions.values()
    )
    offset = send("clicks", number)
    wait_until(lambda: progress.partitions[number].done > offset)
    erased = progress.partitions[number].erasures
    wait_until(
        lambda: progress.aggregator and progress.aggregator.erasures.get(number, 0) >= erased
    )


def _partition_of(group: Group, user: int) -> int:
    return int(group.partition_of(np.array([user], np.uint64))[0])
