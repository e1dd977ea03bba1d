"""Faults of a cluster of three real brokers, under one process and under a group of workers.

While clicks arrive, a partition's leader is killed, the coordinator of the lag tools' group is
stopped, and a broker is frozen. During each fault that group's offsets must go on moving, and at
the end the edge counts must be those of `export edges`.
"""

import argparse
import contextlib
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import orjson
from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from benchmarks.faults import SITE, exported_edges, slices_of_traffic
from tests.support.kafka import CLUSTER_ID, free_ports, java
from tests.support.processes import running, wait_for
from tests.support.serving import Served
from tests.support.workers import Workers

NODES = (1, 2, 3)
TOPIC, PARTITIONS = "clicks", 3
SLICES, SLICE_SECONDS = 1200, 0.5
GROUPS = {"one process": "lag-of-one", "workers": "lag-of-workers"}


class Brokers(contextlib.ExitStack):
    """Each is a controller too. New topics get one replica unless they ask for more."""

    def __init__(self, folder):
        super().__init__()
        self._folder, ports = folder, free_ports(2 * len(NODES))
        self._ports = dict(zip(NODES, ports, strict=False))
        self._controller_ports = dict(zip(NODES, ports[len(NODES) :], strict=True))
        self.processes = {}
        self.servers = ",".join(f"127.0.0.1:{port}" for port in self._ports.values())

    def start(self, node):
        properties = self._folder / f"broker-{node}.properties"
        if not properties.exists():
            properties.write_text(self._properties(node))
            storage = ["kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", properties]
            subprocess.run([*java(), *storage], check=True, stdout=subprocess.DEVNULL)
        command, log = [*java(), "kafka.Kafka", properties], self._folder / f"broker-{node}.log"
        self.processes[node] = self.enter_context(running(command, log))

    def options(self):
        """For confluent-kafka, with which the run watches the cluster and feeds it."""
        return {"bootstrap.servers": self.servers, "log_level": 0}

    def ask(self, question):
        """With a new client each time, until the cluster answers."""

        def answer():
            with contextlib.suppress(KafkaException):
                return question(AdminClient(self.options()))

        return wait_for(answer, what="the cluster to answer")

    def leader(self):
        return self.ask(lambda a: a.list_topics(TOPIC, 3).topics[TOPIC].partitions[0].leader)

    def coordinator(self, group):
        def find(admin):
            return admin.describe_consumer_groups([group], request_timeout=3)[group].result()

        return self.ask(find).coordinator.id

    def replicas(self):
        """Of every partition in the cluster: how many it has, and how many are in sync."""
        topics = self.ask(lambda admin: admin.list_topics(timeout=3)).topics.values()
        return {(len(p.replicas), len(p.isrs)) for t in topics for p in t.partitions.values()}

    def _properties(self, node):
        voters = ",".join(f"{n}@127.0.0.1:{port}" for n, port in self._controller_ports.items())
        plain, controller = self._ports[node], self._controller_ports[node]
        return f"""
            process.roles=broker,controller
            node.id={node}
            controller.quorum.voters={voters}
            controller.listener.names=CONTROLLER
            listeners=PLAINTEXT://127.0.0.1:{plain},CONTROLLER://127.0.0.1:{controller}
            log.dirs={self._folder / f"logs-{node}"}
            log.cleaner.dedupe.buffer.size=4194304
            default.replication.factor=1
            offsets.topic.num.partitions=3
            transaction.state.log.num.partitions=3
            group.initial.rebalance.delay.ms=0
        """


@contextlib.contextmanager
def killed_leader(brokers):
    node = brokers.leader()
    brokers.processes[node].kill()
    yield
    brokers.start(node)


@contextlib.contextmanager
def moved_coordinator(brokers):
    """As in a rolling restart: the broker hands its work over before it stops."""
    node = brokers.coordinator(GROUPS["one process"])
    brokers.processes[node].terminate()
    brokers.processes[node].wait(120)
    yield
    assert brokers.coordinator(GROUPS["one process"]) != node
    brokers.start(node)


@contextlib.contextmanager
def frozen_broker(brokers):
    """The coordinator of the workers' offsets. It accepts connections, and answers none."""
    process = brokers.processes[brokers.coordinator(GROUPS["workers"])]
    process.send_signal(signal.SIGSTOP)
    yield
    process.send_signal(signal.SIGCONT)


FAULTS = {fault.__name__: fault for fault in (killed_leader, moved_coordinator, frozen_broker)}


class Feed:
    def __init__(self, brokers, seed):
        *self._slices, self._closing = slices_of_traffic(seed, SLICES)
        timeouts = {"request.timeout.ms": 5000, "socket.timeout.ms": 6000}
        self._producer = Producer(brokers.options() | timeouts | {"enable.idempotence": True})
        self.sent, self.over = [], threading.Event()
        self.ends = [0] * PARTITIONS

    def run(self):
        for lines in self._slices:
            self._send(lines)
            if self.over.wait(SLICE_SECONDS):
                break
        self._send(self._closing)

    def _send(self, lines):
        def delivered(error, record):
            assert not error, error
            self.ends[record.partition()] = record.offset() + 1

        for line in lines.splitlines():
            user = str(orjson.loads(line)["user"])
            self._producer.produce(TOPIC, line, user, on_delivery=delivered)
        self._producer.flush()
        self.sent.append(lines)


def offsets_pass(brokers, group, ends):
    """Whether a lag tool sees the group past these offsets, in every partition."""
    partitions = [TopicPartition(TOPIC, number) for number in range(PARTITIONS)]
    with contextlib.closing(Consumer(brokers.options() | {"group.id": group})) as lag_tool:
        try:
            committed = lag_tool.committed(partitions, timeout=2)
        except KafkaException:
            return False
    time.sleep(0.5)
    return all(each.offset > end for each, end in zip(committed, ends, strict=True))


def report_progress(brokers, feed, what, began):
    """The seconds until records that were sent after `began` are counted and committed."""
    slices = len(feed.sent)
    wait_for(lambda: len(feed.sent) > slices + 1, what="the producer")
    ends, seconds = list(feed.ends), {"the producer": time.monotonic() - began}

    def all_moved():
        for name, group in GROUPS.items():
            if name not in seconds and offsets_pass(brokers, group, ends):
                seconds[name] = time.monotonic() - began
        return len(seconds) > len(GROUPS)

    wait_for(all_moved, 180, what=f"the offsets to move, {what}")
    print(f"{what}: " + ", ".join(f"{n} after {s:.0f} s" for n, s in seconds.items()), flush=True)


def run(folder, seed, faults):
    def config(name):
        return f'checkpoint_seconds = 1\n[kafka]\noffsets_group = "{GROUPS[name]}"\n'

    with contextlib.ExitStack() as stack:
        brokers = stack.enter_context(Brokers(folder))
        for node in NODES:
            brokers.start(node)
        topic = NewTopic(TOPIC, PARTITIONS, len(NODES), config={"min.insync.replicas": "2"})
        wait_for(lambda: len(brokers.ask(lambda a: a.list_topics(timeout=3)).brokers) == len(NODES))
        brokers.ask(lambda admin: [admin.create_topics([topic])[TOPIC].result()])
        url, feed = f"kafka://{brokers.servers}/{TOPIC}", Feed(brokers, seed)
        one = stack.enter_context(
            Served(folder / "one", url, config="[server]\n" + config("one process"))
        )
        workers = stack.enter_context(Workers(folder, url, config("workers")))
        workers.add(2)
        feeding = stack.enter_context(ThreadPoolExecutor(1)).submit(feed.run)
        stack.callback(feed.over.set)
        report_progress(brokers, feed, "at the start", time.monotonic())
        for name in faults:
            wait_for(lambda: brokers.replicas() == {(3, 3)}, what="three replicas in sync")
            began = time.monotonic()
            with FAULTS[name](brokers):
                report_progress(brokers, feed, name.replace("_", " "), began)
        feed.over.set()
        feeding.result()

        expected = exported_edges(folder / "all.jsonl", feed.sent)
        services = {"one process": one} | {f"worker {n}": w for n, w in enumerate(workers.running)}
        with contextlib.suppress(TimeoutError):
            wait_for(lambda: all(each.edges(SITE) == expected for each in services.values()))
        print(f"{sum(expected.values()):,} transitions on {len(expected)} edges")
        exact = True
        for name, service in services.items():
            wrong = {edge for edge, _ in service.edges(SITE).items() ^ expected.items()}
            print(f"{name}: {len(wrong)} edges differ")
            exact &= not wrong
        return exact


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fault", choices=FAULTS, action="append")
    parser.add_argument("--folder", type=Path, help="an empty one, in which to keep the logs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        exact = run(options.folder or Path(name), options.seed, options.fault or FAULTS)
    sys.exit(not exact)


if __name__ == "__main__":
    main()
