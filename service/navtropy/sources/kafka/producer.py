"""Writing records to a topic."""

from collections.abc import Iterable

from kafka import KafkaProducer
from kafka.errors import KafkaError

from navtropy.config.kafka import KafkaSettings
from navtropy.errors import NavtropyError
from navtropy.sources.kafka.connection import Address, Cluster

_UNFLUSHED_BYTES = 16 << 20
"""The library would buffer without limit for a broker that is slow or away."""


def produce(url: str, settings: KafkaSettings, records: Iterable[tuple[bytes, bytes]]) -> int:
    """Send pairs of key and value, and return their number once the broker has them all."""
    address = Address.parse(url)
    if len(address.topics) > 1:
        raise NavtropyError(f"{url} names several topics; write to one")
    cluster = Cluster(address, settings)
    failures: list[Exception] = []
    sent = unflushed = 0
    try:
        producer = cluster.connect(
            KafkaProducer,
            compression_type="lz4",
            batch_size=256 << 10,
            linger_ms=50,
            max_block_ms=15_000,
            metrics_enabled=False,
        )
        try:
            for key, value in records:
                producer.send(address.topics[0], value, key).add_errback(failures.append)
                sent += 1
                unflushed += len(value)
                if unflushed > _UNFLUSHED_BYTES:
                    producer.flush()
                    unflushed = 0
                if failures:
                    raise failures[0]
            producer.flush()
            if failures:
                raise failures[0]
        finally:
            producer.close(timeout=5)
    except KafkaError as error:
        raise NavtropyError(f"cannot write to {url}: {cluster.explain(error)}") from error
    return sent
