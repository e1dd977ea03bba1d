import pytest

from navtropy.config.kafka import KafkaSettings
from navtropy.sources.kafka import commits, metadata
from tests.support.kafka_reading import Reader


@pytest.fixture
def reader(monkeypatch):
    """Makes Kafka sources, and closes them after the test."""
    monkeypatch.setattr(metadata, "INTERVAL", 0.1)
    monkeypatch.setattr(commits, "INTERVAL", 0.1)
    made = []

    def make(url, positions=None, **settings):
        made.append(Reader(url, positions or {}, KafkaSettings(**settings)))
        return made[-1]

    yield make
    for one in made:
        one.stop()
