"""From the record batches that a broker sends for one partition to lines.

Python reads each batch's header, checks its CRC and decompresses it. The records inside are left
to a kernel, in `records.py`. The layout is that of "Message Format" in Kafka's documentation.
"""

import struct
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from crc32c import crc32c
from isal import igzip
from kafka import codec
from kafka.errors import CorruptRecordError
from kafka.record import MemoryRecords
from kafka.record.default_records import DefaultRecordBatchBuilder
from zstandard import ZstdDecompressor

from navtropy.sources.kafka.records import BrokenBatchError, values_as_lines
from navtropy.sources.lines import CHUNK

# Base offset, length, leader epoch, magic, CRC, attributes, last offset delta, producer id, count.
_HEADER = struct.Struct(">qiibIhi16xq6xi")
_PREFIX = struct.Struct(">qi4xb")  # Base offset, length and magic, which every format has.
_LENGTH_END, _CRC_END = 12, 21
_CODEC, _TRANSACTIONAL, _CONTROL = 0x07, 0x10, 0x20

Batch = tuple[int, int, int, int, bytes]
"""Base offset, next offset, leader epoch, number of records, and those records uncompressed."""


@dataclass(frozen=True)
class Lines:
    """What some consecutive batches hold."""

    data: bytes
    dropped: Counter[str]
    next_offset: int
    leader_epoch: int


def decode(fetched: bytes, offset: int, aborted: Iterable[tuple[int, int]]) -> Iterator[Lines]:
    """The committed records from `offset` on, about `CHUNK` bytes at a time.

    `aborted` has the first offset and the producer id of each aborted transaction. A damaged batch
    raises `CorruptRecordError`, after all that came before it has been yielded.
    """
    batches: list[Batch] = []
    size, damage = 0, None
    try:
        for batch in _batches(fetched, _AbortedTransactions(aborted)):
            if batch[1] > offset:
                batches.append(batch)
                size += len(batch[4])
            if size >= CHUNK:
                ready, batches, size = batches, [], 0
                yield from _lines(ready, offset)
    except CorruptRecordError as error:
        damage = error
    yield from _lines(batches, offset)
    if damage:
        raise damage


class _AbortedTransactions:
    """A transaction is aborted from its first offset until its producer's next control batch."""

    def __init__(self, aborted: Iterable[tuple[int, int]]) -> None:
        self._to_come = sorted(aborted, reverse=True)
        self._producers: set[int] = set()

    def hides(self, producer: int, next_offset: int, attributes: int) -> bool:
        """Whether this batch, of a transaction, has nothing for a consumer. Call it in order."""
        while self._to_come and self._to_come[-1][0] < next_offset:
            self._producers.add(self._to_come.pop()[1])
        if attributes & _CONTROL:
            self._producers.discard(producer)
            return True
        return producer in self._producers


def _batches(fetched: bytes, aborted: _AbortedTransactions) -> Iterator[Batch]:
    """Every whole batch. A fetch may end inside one, which the next fetch then begins with."""
    start, size, decompress = 0, len(fetched), _decompressors()
    while start + _PREFIX.size <= size:
        base, length, magic = _PREFIX.unpack_from(fetched, start)
        end = start + _LENGTH_END + length
        if end > size:
            return
        try:
            if magic in (0, 1):
                yield _from_old_format(fetched[start:end])
                start = end
                continue
            header = _HEADER.unpack_from(fetched, start)
            _, _, epoch, _, crc, attributes, last_delta, producer, count = header
            if magic != 2 or end < start + _HEADER.size:
                raise ValueError("its header is broken")
            if crc32c(fetched[start + _CRC_END : end]) != crc:
                raise ValueError("it fails its checksum")
            records, next_offset = fetched[start + _HEADER.size : end], base + last_delta + 1
            if attributes & (_TRANSACTIONAL | _CONTROL) and aborted.hides(
                producer, next_offset, attributes
            ):
                records, count = b"", 0
            elif attributes & _CODEC and records:
                records = decompress[attributes & _CODEC](records)
        except Exception as error:  # Each codec has exceptions of its own.
            raise CorruptRecordError(f"the batch at offset {base} is damaged: {error}") from error
        yield base, next_offset, epoch, count, records
        start = end


def _decompressors() -> dict[int, Callable[[bytes], bytes]]:
    """By the codec's number. Making zstd's context takes longer than a small batch does."""
    zstd = ZstdDecompressor()
    return {
        1: igzip.decompress,
        2: codec.snappy_decode,
        3: codec.lz4_decode,
        4: lambda data: zstd.decompressobj(read_across_frames=True).decompress(data),
    }


def _from_old_format(message: bytes) -> Batch:
    """Producers and topics from before Kafka 0.11 have other layouts, which the library reads."""
    wrapper = MemoryRecords(message).next_batch()
    if not wrapper or not wrapper.validate_crc():
        raise ValueError("it fails its checksum")
    records = list(wrapper)
    base = records[0].offset
    builder = DefaultRecordBatchBuilder(2, 0, False, -1, -1, -1, batch_size=1 << 31)
    for record in records:
        builder.append(record.offset - base, 0, None, record.value, [])
    return base, records[-1].offset + 1, -1, len(records), bytes(builder.build()[_HEADER.size :])


def _lines(batches: list[Batch], offset: int) -> Iterator[Lines]:
    if not batches:
        return
    bases, next_offsets, epochs, counts, records = zip(*batches, strict=True)
    try:
        data, dropped = values_as_lines(records, counts, skip=max(offset - bases[0], 0))
    except BrokenBatchError as broken:
        yield from _lines(batches[: broken.index], offset)
        message = f"the batch at offset {bases[broken.index]} has a broken record"
        raise CorruptRecordError(message) from None
    yield Lines(data, dropped, next_offsets[-1], epochs[-1])
