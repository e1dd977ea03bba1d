"""Deleting the clicks and transitions that committed checkpoints no longer need."""

from kafka import KafkaAdminClient

from navtropy.workers.board import Board
from navtropy.workers.group import Group
from navtropy.workers.jobs import Pulse

_LONGEST_REST = 60


def run_trimming(group: Group, board: Board, pulse: Pulse) -> None:
    rest = min(group.settings.server.checkpoint_seconds, _LONGEST_REST)
    with group.cluster.connect(KafkaAdminClient, request_timeout_ms=10_000) as admin:
        while not pulse.stopping.wait(rest) and pulse.beat():
            done = {group.partition("clicks", n): note.done for n, note in board.notes.items()}
            if board.sums:
                done[group.partition("transitions")] = board.sums.done
            if done:
                admin.delete_records(done)
