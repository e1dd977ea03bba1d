"""Sending to a topic, and reading it with the Kafka source."""

from collections import Counter

import orjson

from navtropy.sources.open import open_sources
from tests.support.processes import wait_for


class Reader:
    def __init__(self, url, positions, settings):
        self.url = url
        sources = open_sources([url], positions=positions, state=None, kafka=settings)
        self.source = sources[url]
        self.lines, self.dropped = [], Counter()

    def until(self, condition, paused=frozenset()):
        def step():
            for chunk in self.source.poll(paused):
                self.lines += chunk.data.decode().splitlines()
                self.dropped += chunk.dropped
            return condition()

        wait_for(step)
        return self.lines

    def read(self, count):
        return self.until(lambda: len(self.lines) >= count and not any(self.behind))

    @property
    def behind(self):
        return [progress.behind for progress in self.source.streams().values()]

    def stop(self):
        self.source.close()
        return {self.url: orjson.loads(orjson.dumps(self.source.position()))}


def send(broker, topic, values, partition=0, **options):
    with broker.producer(linger_ms=1000, **options) as producer:
        for value in values:
            producer.send(topic, value and value.encode(), b"user", partition=partition)
        producer.flush()
