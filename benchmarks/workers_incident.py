"""A broken link, as a group of workers and a single process see it in the same topic."""

import time

import numpy as np

from benchmarks.kafka import PARTITIONS
from navtropy.simulation.clicks import Clicks
from navtropy.simulation.render import Renderer
from navtropy.simulation.scenario import MONDAY, Episode, Scenario
from navtropy.simulation.traffic import traffic
from navtropy.times import DAY, HOUR
from tests.support.processes import wait_for
from tests.support.receivers import webhook
from tests.support.serving import Served
from tests.support.workers import QUICK, Workers

NOON = MONDAY + DAY + 12 * HOUR
SHOP = Scenario(duration=40 * HOUR, episodes=(Episode("broken-link", NOON, 2 * HOUR),))


def run(broker, folder, count):
    """The alerts of one process and of the workers, and the messages that the workers pushed.

    Clicks are dealt to the partitions in turn, as with no key. The sites' owner is killed while
    the alert is firing. The single process reads the topic once it is whole, so that its answer
    does not depend on timing.
    """
    topic, renderer = broker.topic(PARTITIONS), Renderer(SHOP)
    history, rest = Clicks.merged(list(traffic(SHOP))).split(NOON)
    incident, recovery = rest.split(NOON + HOUR)
    sent = 0

    def play(clicks):
        nonlocal sent
        with broker.producer(compression_type="lz4") as producer:
            for start in range(0, len(clicks), 2000):
                for partition in range(PARTITIONS):
                    rows = np.arange(start + partition, min(start + 2000, len(clicks)), PARTITIONS)
                    producer.send(topic, renderer.json(clicks[rows]), partition=partition)
        sent += len(clicks)
        wait_until_counted(workers.running)

    def wait_until_counted(processes):
        wait_for(lambda: sum(each.total("navtropy_clicks_total") for each in processes) == sent)

    def alerts(served):
        return served.client.get("/api/v1/alerts").json()

    with (
        webhook() as hook,
        Workers(
            folder, broker.url(topic), f'{QUICK}[alerts]\nwebhooks = ["{hook.url}"]'
        ) as workers,
    ):
        workers.add(count)
        workers.settle(PARTITIONS)
        play(history)
        wait_for(lambda: not workers.settle(PARTITIONS).total("navtropy_source_behind"))
        play(incident)
        wait_for(lambda: hook.taken, what="the alert")
        owner = workers.settle(PARTITIONS)
        # Delivery is at least once: wait for a checkpoint that knows of this one.
        since = time.time() + 1
        wait_for(lambda: time.time() - owner.total("navtropy_checkpoint_age_seconds") > since)
        workers.remove(owner)
        play(recovery)
        wait_for(lambda: hook.taken[-1]["status"] == "resolved", what="the alert's end")
        shared = alerts(workers.running[-1])
    with Served(folder / topic, broker.url(topic), config=f"[server]\n{QUICK}") as single:
        wait_until_counted([single])
        return alerts(single), shared, hook.taken
