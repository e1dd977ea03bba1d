"""A file is known by what it holds. Names and inodes are both reused by rotation.

A stream is recognised by a checksum of each of its first lines, so that files which share a
header, or have hardly begun, are told apart as soon as one line differs. A checksum of the bytes
just before the offset confirms it on every read.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field
from typing import Any

import xxhash

from navtropy.sources.framing.layout import record_end

HEAD_BYTES = 64 << 10
HEAD_LINES = 32
TAIL_BYTES = 1024

Head = list[int]
checksum = xxhash.xxh3_64_intdigest


def head_of(start: bytes, *, ended: bool) -> Head:
    """Checksums that a file keeps as it grows: of its first lines, of ever fewer later ones, and
    of its first `HEAD_BYTES`."""
    *lines, rest = start.split(record_end(start))
    later = range(HEAD_LINES.bit_length(), len(lines).bit_length())
    pieces = lines[:HEAD_LINES] + [lines[2**power - 1] for power in later]
    if len(start) == HEAD_BYTES or (ended and rest and not lines):
        pieces.append(start)
    return [checksum(piece) for piece in pieces]


def begins(head: Head, other: Head) -> bool:
    """Whether `head` is the beginning of `other`, or all of it."""
    return head == other[: len(head)]


@dataclass(eq=False)
class Stream:
    """The lines of one log file, whichever name or copy they are read from."""

    id: str
    head: Head
    offset: int = 0
    """In unpacked bytes."""
    tail: int = checksum(b"")
    skipping: bool = False
    """The offset lies inside a line that is too long."""
    layout: dict[str, Any] = field(default_factory=dict)
    """The fields of the `Layout` at the offset."""
    inode: int = 0
    """Only a hint at where to look after a rename."""
    missing_since: float | None = None


class Streams:
    """The known streams, oldest first."""

    def __init__(self, streams: Iterable[Stream]) -> None:
        self._all: list[Stream] = []
        self._by_first_line: defaultdict[int, list[Stream]] = defaultdict(list)
        for stream in streams:
            self.add(stream)

    def __iter__(self) -> Iterator[Stream]:
        return iter(self._all)

    def add(self, stream: Stream) -> None:
        self._all.append(stream)
        self._by_first_line[stream.head[0]].append(stream)

    def match(self, head: Head, size: float, ruled_out: Set[str] = frozenset()) -> Stream | None:
        """The stream that a file continues, or is an earlier copy of."""
        return max(
            (
                stream
                for stream in self._by_first_line.get(head[0], ())
                if (begins(head, stream.head) or begins(stream.head, head))
                and stream.id not in ruled_out
            ),
            key=lambda s: (min(len(s.head), len(head)), s.offset <= size, s.offset),
            default=None,
        )
