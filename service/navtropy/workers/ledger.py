"""Checkpoints in a compacted topic, each in one transaction with the output that goes with it.

A part is stored in pieces under its checksum, and a manifest names the parts of the checkpoint.
"""

from collections.abc import Iterable
from contextlib import closing
from typing import Any, NamedTuple

import orjson
import xxhash
from kafka import TopicPartition
from kafka.errors import KafkaTimeoutError

from navtropy.state.part import Part, Parts
from navtropy.workers.group import Group, abandon
from navtropy.workers.tail import PATIENCE_SECONDS, Tail

_PIECE = 900_000  # Brokers take records of a megabyte unless told otherwise.
_MANIFEST, _CLAIM = b"manifest", b"claim"


class Record(NamedTuple):
    partition: TopicPartition
    key: bytes
    value: bytes | None


def pieces(data: bytes) -> list[bytes]:
    return [data[start : start + _PIECE] for start in range(0, len(data), _PIECE)]


class Ledger:
    """After any error it is of no further use, and neither is the state that was being saved."""

    def __init__(self, group: Group, number: int) -> None:
        self._group, self._partition = group, group.partition("state", number)
        self._stored: dict[str, int] = {}
        self._sizes: dict[str, int] = {}
        self._producer = group.producer(
            transactional_id=f"{group.topic('state')}.{number}",
            transaction_timeout_ms=2000 * PATIENCE_SECONDS,
            linger_ms=1000,  # Each commit flushes.
        )

    @property
    def size(self) -> int:
        return sum(self._sizes.values())

    def claim(self) -> Parts:
        """Fence every earlier owner, and return the last checkpoint that one of them made."""
        self._producer.init_transactions()
        # Reading up to a record of our own leaves no doubt that nothing came after.
        (claim,) = self._transact([Record(self._partition, _CLAIM, b"")])
        values = _read(self._group, self._partition, claim.offset)
        if (parts := _assemble(self._group, values)) is None:
            self._transact([Record(self._partition, _CLAIM, b"")])  # Or a later owner removed them.
            raise self._group.start_afresh(f"records are missing from {self._partition.topic}")
        for key in values.keys() - {_MANIFEST, _CLAIM}:
            digest = key.decode().partition("/")[0]
            self._stored[digest] = self._stored.get(digest, 0) + 1
            self._sizes[digest] = self._sizes.get(digest, 0) + len(values[key])
        return parts

    def commit(self, parts: Parts, output: Iterable[Record]) -> None:
        records = list(output)
        for part in parts.values():
            if part.digest in self._stored:
                continue
            data = part.to_bytes()
            digest = part.digest = xxhash.xxh3_128_hexdigest(data)
            if part.transient:
                part.arrays = {}
            if digest not in self._stored:
                cut = pieces(data)
                self._stored[digest], self._sizes[digest] = len(cut), len(data)
                records += map(Record, [self._partition] * len(cut), _keys(digest, len(cut)), cut)
        listed = {
            name: (part.digest, self._stored[part.digest or ""]) for name, part in parts.items()
        }
        for digest in self._stored.keys() - {digest for digest, _ in listed.values()}:
            keys = _keys(digest, self._stored.pop(digest))
            records += (Record(self._partition, key, None) for key in keys)
            del self._sizes[digest]
        manifest = orjson.dumps({"group": _stamp(self._group), "parts": listed})
        self._transact([*records, Record(self._partition, _MANIFEST, manifest)])

    def close(self) -> None:
        abandon(self._producer)

    def _transact(self, records: list[Record]) -> list[Any]:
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
    with closing(Tail(group.cluster, partition)) as tail:
        for record in tail.until(end):
            if record.value is None:
                values.pop(record.key, None)
            else:
                values[record.key] = record.value
    return values


def _assemble(group: Group, values: dict[bytes, bytes]) -> Parts | None:
    if _MANIFEST not in values:
        return None if values.keys() - {_CLAIM} else {}
    manifest, parts = orjson.loads(values[_MANIFEST]), {}
    if manifest["group"] != _stamp(group):
        raise group.start_afresh(f"{group.topic('board')} has lost the key for hashing users")
    for name, (digest, count) in manifest["parts"].items():
        data = b"".join(values.get(key, b"") for key in _keys(digest, count))
        if xxhash.xxh3_128_hexdigest(data) != digest:
            return None
        parts[name] = Part.from_bytes(data, digest)
    return parts


def _keys(digest: str, count: int) -> list[bytes]:
    return [f"{digest}/{number}".encode() for number in range(count)]


def _stamp(group: Group) -> str:
    return xxhash.xxh3_64_hexdigest(group.key)[:8]
