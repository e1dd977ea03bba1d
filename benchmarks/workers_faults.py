"""One run from 1 to 4 to 2 workers under load and faults, set against `export edges`.

The seed fixes the clicks, the order of the faults, their victims and the delays. Where a fault
lands is up to the machine.
"""

import contextlib
import random
import signal
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import orjson

from benchmarks.faults import SITE, exported_edges, slices_of_traffic
from tests.support.processes import wait_for
from tests.support.workers import Workers

PARTITIONS = 4
SLICES = 400
SLICE_SECONDS = 0.4


def send(producer, topic, lines):
    """Each user keeps to one partition, so that clicks with equal times keep their order."""
    by_partition = defaultdict(list)
    for line in lines.splitlines():
        by_partition[sum(str(orjson.loads(line)["user"]).encode()) % PARTITIONS].append(line)
    sends = [
        producer.send(topic, b"\n".join(own[start : start + 100]), partition=partition)
        for partition, own in by_partition.items()
        for start in range(0, len(own), 100)
    ]
    for sent in sends:
        sent.get(120)


class Faults:
    def __init__(self, workers, broker, rng):
        self._workers, self._broker, self._rng = workers, broker, rng

    def victim(self):
        """The sites' owner, half of the time."""
        owner = self._workers.settle(PARTITIONS)
        time.sleep(self._rng.uniform(0, 2))
        return owner if self._rng.random() < 0.5 else self._rng.choice(self._workers.running)

    def freeze(self):
        frozen = self.victim()
        frozen.process.send_signal(signal.SIGSTOP)
        self._workers.settle(PARTITIONS, [w for w in self._workers.running if w is not frozen])
        time.sleep(self._rng.uniform(0, 2))
        frozen.process.send_signal(signal.SIGCONT)

    def wipe(self):
        self._workers.wipe_and_restart(self.victim())

    def restart_broker(self):
        self.victim()
        self._broker.stop()
        self._broker.start()

    def kill(self):
        self._workers.remove(self.victim())

    def stop(self):
        assert self._workers.remove(self.victim(), signal.SIGTERM) == 0


def run(broker, seed, folder, faults=("freeze", "wipe", "restart_broker", "kill", "stop")):
    """The edge counts of each worker that is left, and those of `export edges`."""
    rng, topic = random.Random(seed), broker.topic(PARTITIONS)
    *slices, closing = slices_of_traffic(seed, SLICES, sessions_per_day=300_000)
    sent, over = [], threading.Event()

    def feed():
        with broker.producer(linger_ms=20, reconnect_backoff_max_ms=500) as producer:
            for lines in slices:
                send(producer, topic, lines)
                sent.append(lines)
                if over.wait(SLICE_SECONDS):
                    break
            send(producer, topic, closing)

    with Workers(folder, broker.url(topic)) as workers, ThreadPoolExecutor(1) as pool:
        workers.add()
        workers.settle(PARTITIONS)
        feeding, dealer = pool.submit(feed), Faults(workers, broker, rng)
        try:
            dealer.victim()
            workers.add(3)
            for fault in rng.sample(faults, len(faults)):
                getattr(dealer, fault)()
            dealer.victim()
            assert not feeding.done(), feeding.result() or "the load ended before the faults did"
        finally:
            over.set()
        feeding.result()
        expected = exported_edges(folder / f"{topic}.jsonl", [*sent, closing])

        def agree():
            time.sleep(0.5)
            return all(worker.edges(SITE) == expected for worker in workers.running)

        with contextlib.suppress(TimeoutError):
            wait_for(agree, 90)
        return [worker.edges(SITE) for worker in workers.running], expected
