"""Looking up and erasing a user from any worker, by way of the group's topics."""

import threading
import time
from collections.abc import Callable

import numpy as np

from navtropy.clicks.users import user_key
from navtropy.errors import NavtropyError
from navtropy.sessions.profile import Profile
from navtropy.state.part import under
from navtropy.workers import parcels
from navtropy.workers.board import Board
from navtropy.workers.counting import Counting, erasure
from navtropy.workers.group import Group, send_one
from navtropy.workers.ledger import read_checkpoint
from navtropy.workers.reading import partition_of
from navtropy.workers.tail import PATIENCE_SECONDS

_one_shard_in_memory = threading.Lock()


def profile(group: Group, site: str, user: str) -> Profile | None:
    """From the last checkpoint of the user's shard."""
    key, number = _locate(group, site, user)
    with _one_shard_in_memory:
        saved = under("counting", read_checkpoint(group, number))
        return Counting(group, number, saved).profile(key)


def erase(group: Group, board: Board, site: str, user: str) -> None:
    """The erasure takes its place in time behind every click that has been read."""
    key, number = _locate(group, site, user)
    deadline = time.monotonic() + group.settings.server.hold_seconds + PATIENCE_SECONDS

    def wait_until(condition: Callable[[], object], otherwise: str) -> None:
        while not condition():
            if time.monotonic() > deadline:
                raise NavtropyError(otherwise)
            time.sleep(0.1)

    before = board.notes
    wait_until(
        lambda: (
            board.complete and all(note is not before.get(n) for n, note in board.notes.items())
        ),
        "nothing was erased, because a partition has no worker: try again",
    )
    parcel = erasure(site, key, after=max(note.reading.newest for note in board.notes.values()))
    (record,) = parcels.records(group.partition("clicks", number), "erasure", parcel)
    offset = send_one(group.cluster, *record)
    pending = "the erasure is recorded, and takes effect when the workers have caught up"
    wait_until(lambda: board.notes[number].done > offset, pending)
    erasures = board.notes[number].erasures
    wait_until(lambda: board.sums and board.sums.erasures.get(number, 0) >= erasures, pending)


def _locate(group: Group, site: str, user: str) -> tuple[int, int]:
    key = user_key(group.key, site, user)
    return key, int(partition_of(np.array([key], np.uint64), group.size)[0])
