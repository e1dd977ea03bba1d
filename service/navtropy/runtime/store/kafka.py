"""Checkpoints in a compacted topic, each in one transaction with the output that goes with it.

A part is stored in pieces, under keys that are its checksum and the number of the piece.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import orjson
import xxhash
from kafka import TopicPartition
from kafka.errors import KafkaTimeoutError

from navtropy.runtime.store.manifest import DamageError, Manifest
from navtropy.runtime.transport.consumer import PATIENCE_SECONDS, PartitionConsumer
from navtropy.runtime.transport.topics import Group, OutputRecord, pieces
from navtropy.sources.kafka.internals import abandon
from navtropy.state.part import Parts

_MANIFEST, _CLAIM = b"manifest", b"claim"


class KafkaStore:
    """After any error it is of no further use, and neither is the state that was being saved."""

    transactional = True
    fell_back = False

    def __init__(self, group: Group, number: int) -> None:
        self._group, self._partition = group, group.partition("state", number)
        self._pieces, self._sizes = Counter[str](), Counter[str]()  # By checksum.
        self._producer = group.producer(
            transactional_id=f"{group.topic('state')}.{number}",
            transaction_timeout_ms=2000 * PATIENCE_SECONDS,
            linger_ms=1000,  # Each commit flushes.
        )

    @property
    def size(self) -> int:
        return self._sizes.total()

    def claim(self) -> Parts:
        """Fence every earlier owner, and return the last checkpoint that one of them made."""
        self._producer.init_transactions()
        # No earlier owner can write after our record, so the last checkpoint comes before it.
        (claim,) = self._transact([OutputRecord(self._partition, _CLAIM, b"")])
        values = _read(self._group, self._partition, claim.offset)
        if (parts := _assemble(self._group, values)) is None:
            # This raises if a later owner has fenced us, and removed the parts meanwhile.
            self._transact([OutputRecord(self._partition, _CLAIM, b"")])
            raise self._group.start_afresh(f"records are missing from {self._partition.topic}")
        for key in values.keys() - {_MANIFEST, _CLAIM}:
            digest = key.decode().partition("/")[0]
            self._pieces[digest] += 1
            self._sizes[digest] += len(values[key])
        return parts

    def commit(self, parts: Parts, output: Sequence[OutputRecord]) -> None:
        values: dict[bytes, bytes | None] = {}

        def write(digest: str, buffers: list[memoryview]) -> None:
            cut = pieces(b"".join(buffers))
            self._pieces[digest], self._sizes[digest] = len(cut), sum(map(len, cut))
            values.update((_key(digest, number), piece) for number, piece in enumerate(cut))

        manifest = Manifest.stage(0, parts, self._pieces.keys(), write, _owner(self._group))
        for digest in self._pieces.keys() - manifest.digests.values():
            values |= {_key(digest, number): None for number in range(self._pieces.pop(digest))}
            del self._sizes[digest]
        values[_MANIFEST] = manifest.to_bytes()
        self._transact([*output, *(OutputRecord(self._partition, *v) for v in values.items())])
        manifest.confirm(parts)

    def close(self) -> None:
        abandon(self._producer)

    def _transact(self, records: list[OutputRecord]) -> list[Any]:
        producer = self._producer
        producer.begin_transaction()
        sent = [
            producer.send(to.topic, value, key, None, to.partition) for to, key, value in records
        ]
        producer.flush(PATIENCE_SECONDS)
        written = [future.get(0) for future in sent]
        producer.commit_transaction()
        return written


def read_checkpoint(group: Group, number: int) -> Parts:
    """The latest, without disturbing its owner."""
    for _ in range(3):  # Compaction may take a part that the owner retires during the reading.
        parts = _assemble(group, _read(group, group.partition("state", number), None))
        if parts is not None:
            return parts
    raise KafkaTimeoutError(f"found no whole checkpoint in {group.topic('state')}")


def _read(group: Group, partition: TopicPartition, end: int | None) -> dict[bytes, bytes]:
    values: dict[bytes, bytes] = {}
    with closing(PartitionConsumer(group.cluster, partition)) as consumer:
        for record in consumer.until(end):
            if record.value is None:
                values.pop(record.key, None)
            else:
                values[record.key] = record.value
    return values


def _assemble(group: Group, values: dict[bytes, bytes]) -> Parts | None:
    """None if the checkpoint is not whole."""

    def read(digest: str) -> bytes:
        found: list[bytes] = []
        while piece := values.get(_key(digest, len(found))):
            found.append(piece)
        return b"".join(found)

    if _MANIFEST not in values:
        return None if values.keys() - {_CLAIM} else {}
    try:
        manifest = _manifest(values[_MANIFEST])
        if manifest.owner != _owner(group):
            raise group.start_afresh(f"{group.topic('board')} has lost the key for hashing users")
        return manifest.parts(read)
    except DamageError:
        return None


def _manifest(data: bytes) -> Manifest:
    if not data.startswith(b"{"):
        return Manifest.from_bytes(data)
    old = orjson.loads(data)  # In format 1 the topic had a manifest of its own, with no version.
    return Manifest(
        0, {name: digest for name, (digest, _) in old["parts"].items()}, old["group"], 1
    )


def _key(digest: str, number: int) -> bytes:
    return f"{digest}/{number}".encode()


def _owner(group: Group) -> str:
    return xxhash.xxh3_64_hexdigest(group.key)[:8]
