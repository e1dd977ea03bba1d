"""Seeded fetches of every shape, and what kafka-python's own consumer makes of them.

For a long run, with every array index checked:

NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(mktemp -d) python -m tests.support.kafka_batches 100000
"""

import random
import struct
import sys
from collections import Counter
from types import SimpleNamespace

from crc32c import crc32c
from kafka import TopicPartition
from kafka.consumer.fetcher import Fetcher
from kafka.errors import CorruptRecordError
from kafka.protocol.consumer import IsolationLevel
from kafka.record import MemoryRecords
from kafka.record.default_records import DefaultRecordBatchBuilder
from kafka.record.legacy_records import LegacyRecordBatchBuilder

from navtropy.sources.kafka.batches import decode
from navtropy.sources.lines import chunks_of

CODECS = range(5)
SCHEMA = b"\0\0\0\0\x07"

_VALUES = [
    *(None, b"", b"\n", b"A", b"{", b"B\nC\n\n", b"long " * 60, b"[2026-01-05] Envoy"),
    *(b'{"a":1}', b'{\n "a": 1\n}\n', b'{\r\n "a": 1\r\n}', b'[{"a":1},\n{"a":2}]'),
    *(SCHEMA + b'{"a":1}', SCHEMA + b'{\n"a":1}', SCHEMA + b"\x02Avro\n\x04"),
]


def sealed(batch):
    """With the checksum of its present bytes."""
    return bytes(batch[:17]) + struct.pack(">I", crc32c(bytes(batch[21:]))) + bytes(batch[21:])


def batch(base, records, codec=0, producer=-1, *, control=False, last_delta=None):
    """`records` are tuples of offset delta, key, value and headers."""
    builder = DefaultRecordBatchBuilder(2, codec, producer >= 0, producer, 0, 0, 1 << 30)
    for delta, key, value, headers in records:
        builder.append(delta, 1_767_600_000_000 + 99 * delta, key, value, headers)
    data = builder.build()
    struct.pack_into(">q", data, 0, base)
    data[22] |= 0x20 * control
    if last_delta is not None:
        struct.pack_into(">i", data, 23, last_delta)
    return sealed(data)


def marker(offset, producer, *, commit):
    key = struct.pack(">hh", 0, commit)
    return batch(offset, [(0, key, bytes(6), [])], producer=producer, control=True)


def old_batch(base, values, magic, codec):
    """As a broker stores it: a wrapper has the offset of its last message."""
    builder = LegacyRecordBatchBuilder(magic, codec, 1 << 30)
    relative = magic == 1 and codec
    for delta, value in enumerate(values):
        builder.append(delta + (0 if relative else base), 0, None, value)
    data = builder.build()
    if codec:
        struct.pack_into(">q", data, 0, base + len(values) - 1)
    return bytes(data)


def random_log(rng):
    """Batches with their next offsets, and the first offset, last offset and producer of aborts."""
    batches, aborted, open_since, offset = [], [], {}, rng.choice([0, 5, 1 << 40])
    for _ in range(rng.randint(1, 12)):
        producer, kind = rng.choice([-1, -1, 3, 4]), rng.random()
        if producer in open_since and kind < 0.5:
            data, size = marker(offset, producer, commit=kind < 0.25), 1
            first = open_since.pop(producer)
            aborted += [(first, offset, producer)] * (kind >= 0.25)
        elif kind > 0.9:
            size = rng.randint(1, 4)
            data = old_batch(offset, rng.choices(_VALUES, k=size), *rng.choices([0, 1], k=2))
        else:
            size = rng.choice([1, 3, 150])
            # Compaction leaves gaps anywhere in a batch, and may leave it empty.
            kept = sorted(rng.sample(range(size), rng.choice([size, rng.randint(0, size)])))
            headers = [[], [("trace", b"\n" * 70), ("none", None)]]
            keys = [None, b"", b"user", b"k" * 200]
            records = [(n, *map(rng.choice, (keys, _VALUES, headers))) for n in kept]
            codec = rng.choice(CODECS) if kept else 0
            data = batch(offset, records, codec, producer, last_delta=size - 1)
            if producer >= 0:
                open_since.setdefault(producer, offset)
        batches.append((data, offset + size))
        offset += size + rng.choice([0, 0, 9])
    return batches, aborted


def random_fetch(rng):
    """The arguments of `decode`, for a fetch that may begin and end inside a batch."""
    batches, aborted = random_log(rng)
    offset = max(0, rng.choice(batches)[1] - rng.choice([1, 2, 100]))
    data = b"".join(data for data, next_offset in batches if next_offset > offset)
    data = data[: rng.choice([len(data), rng.randint(0, len(data))])]
    return data, offset, [(first, producer) for first, last, producer in aborted if last >= offset]


def ours(data, offset, aborted):
    """The lines, the drops, the next offset, and whether damage was met."""
    lines, dropped = b"", Counter()
    try:
        for piece in decode(data, offset, aborted):
            lines, dropped, offset = lines + piece.data, dropped + piece.dropped, piece.next_offset
    except CorruptRecordError:
        return lines, dropped, offset, True
    return lines, dropped, offset, False


def oracle(data, offset, aborted):
    """The same, from the records that the library unpacks one by one."""
    fetch = Fetcher.PartitionRecords(
        *(offset, TopicPartition("clicks", 0), MemoryRecords(data)),
        isolation_level=IsolationLevel.READ_COMMITTED,
        aborted_transactions=[SimpleNamespace(first_offset=o, producer_id=p) for o, p in aborted],
    )
    records, damaged = [], False
    try:
        records.extend(fetch.record_iterator)
    except CorruptRecordError:
        damaged = True
    lines, dropped = lines_of(record.value for record in records)
    return lines, dropped, max(fetch.next_fetch_offset, offset), damaged


def lines_of(values):
    lines, dropped = [], Counter()
    for value in values:
        if not value:
            dropped["empty_record"] += 1
            continue
        if value.startswith(SCHEMA):
            value = value.removeprefix(SCHEMA)
            if not value.startswith(b"{"):
                dropped["binary_record"] += 1
                continue
        value = value.rstrip(b"\n")
        if value.startswith((b"{\n", b"{\r")):
            value = value.replace(b"\n", b" ")
        lines.append(chunks_of(value).data if value.startswith(b"[{") else value + b"\n")
    return b"".join(lines), dropped


def check_fetch(seed):
    fetch = random_fetch(random.Random(seed))
    assert ours(*fetch) == oracle(*fetch), seed


def check_damage(seed):
    """Damage under a checksum that fits reaches the kernel. The batch before it is always read,
    and the one after it is read unless the damage is reported."""
    rng = random.Random(seed)
    records = [(n, b"user", rng.choice(_VALUES), []) for n in range(rng.randint(1, 9))]
    middle = bytearray(batch(1, records, rng.choice([0, 0, 0, *CODECS])))
    for _ in range(rng.randint(1, 4)):
        at = rng.choice([22, 57, 60, *rng.choices(range(61, len(middle)), k=9)])
        run = rng.choice([rng.randbytes(1), b"\0", b"\x01", b"\xff" * 9 + b"\x01", b"\xfe\xff\x7f"])
        middle[at : at + len(run)] = run[: len(middle) - at]
    first, last = (batch(base, [(0, None, value, [])]) for base, value in ((0, b"<"), (99, b">")))
    lines, _, offset, damaged = ours(first + sealed(middle) + last, 0, [])
    if damaged:
        assert (lines, offset) == (b"<\n", 1), seed
    else:
        assert lines.startswith(b"<\n") and lines.endswith(b">\n") and offset == 100, seed
    return damaged


if __name__ == "__main__":
    runs = int(sys.argv[1])
    for seed in range(runs // 20):
        check_fetch(seed)
    refused = sum(map(check_damage, range(runs)))
    print(f"{runs // 20:,} fetches as the library reads them")
    print(f"{runs:,} damaged batches, of which {refused:,} were refused, and no fault")
