"""The unit of work: one share of the input and one shard of the users, which commit together."""

import logging
import time
from contextlib import ExitStack, closing

from navtropy.state.part import prefixed, under
from navtropy.times import NEVER
from navtropy.workers.board import Board, PartitionNote
from navtropy.workers.counting import Counting
from navtropy.workers.group import Group
from navtropy.workers.jobs import Pulse
from navtropy.workers.ledger import Ledger, Record
from navtropy.workers.reading import Reading
from navtropy.workers.tail import Tail

log = logging.getLogger(__name__)

_COMMIT_SECONDS = 1.0
_IDLE_SECONDS = 0.25
_REST = 20  # Times the CPU time of a commit, so that large states are saved less often.
_MOST_UNSENT = 500_000


def run_partition(group: Group, board: Board, number: int, pulse: Pulse) -> None:
    began = time.monotonic()
    with ExitStack() as opened:
        ledger = opened.enter_context(closing(Ledger(group, number)))
        saved = ledger.claim()
        counting = Counting(group, number, under("counting", saved))
        reading = opened.enter_context(closing(Reading(group, number, under("reading", saved))))
        del saved
        clicks = group.partition("clicks", number)
        inbox = opened.enter_context(closing(Tail(group.cluster, clicks, counting.merge.done)))
        took = time.monotonic() - began
        log.info("partition %d resumed in %.1f s, from %.1f MB", number, took, ledger.size / 1e6)

        interval = min(_COMMIT_SECONDS, group.settings.server.checkpoint_seconds)
        due = time.monotonic() + interval
        while pulse.beat():
            clocks = [note.clock for note in board.notes.values()]
            busy = reading.step(min(clocks) if board.complete else NEVER)
            if records := inbox.poll(0 if busy else min(_IDLE_SECONDS, interval)):
                counting.add(records)
            if time.monotonic() >= due or reading.unsent + counting.unsent > _MOST_UNSENT:
                started = time.thread_time()
                _commit(group, number, ledger, reading, counting)
                due = time.monotonic() + max(interval, _REST * (time.thread_time() - started))


def _commit(
    group: Group, number: int, ledger: Ledger, reading: Reading, counting: Counting
) -> None:
    output = [*reading.send(), *counting.send()]
    note = PartitionNote(
        reading=reading.note(),
        clock=counting.clock,
        done=counting.merge.done,
        late=counting.late,
        erasures=counting.erasures.total(),
        posted_at=time.time(),
    )
    output.append(Record(group.partition("board"), b"%d" % number, note.model_dump_json().encode()))
    parts = prefixed("reading", reading.save()) | prefixed("counting", counting.save())
    ledger.commit(parts, output)
    reading.saved()
