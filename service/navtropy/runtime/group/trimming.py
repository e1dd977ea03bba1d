"""Deleting the clicks and transitions that committed checkpoints no longer need."""

from kafka import KafkaAdminClient

from navtropy.runtime.heartbeat import Heartbeat
from navtropy.runtime.transport.progress import ProgressTopic
from navtropy.runtime.transport.topics import Group

_LONGEST_REST = 60


def run_trimming(group: Group, progress: ProgressTopic, heartbeat: Heartbeat) -> None:
    rest = min(group.settings.server.checkpoint_seconds, _LONGEST_REST)
    with group.cluster.connect(KafkaAdminClient, request_timeout_ms=10_000) as admin:
        while not heartbeat.stopping.wait(rest) and heartbeat.beat():
            done = {
                group.partition("clicks", n): each.done for n, each in progress.partitions.items()
            }
            if progress.aggregator:
                done[group.partition("transitions")] = progress.aggregator.done
            if done:
                admin.delete_records(done)
