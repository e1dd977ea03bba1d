"""A checkpoint as a list of parts by checksum, whatever holds their bytes."""

from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass
from typing import Self

import orjson
import xxhash

from navtropy.errors import NavtropyError
from navtropy.state.part import Part, Parts

FORMAT = 1
"""Raised whenever a saved part changes its meaning."""

Read = Callable[[str], bytes]
Write = Callable[[str, list[memoryview]], None]


class DamageError(Exception):
    """Saved bytes are not the ones that were written."""


def checksum(buffers: Iterable[bytes | memoryview]) -> str:
    digest = xxhash.xxh3_128()
    for buffer in buffers:
        digest.update(buffer)
    return digest.hexdigest()


@dataclass(frozen=True)
class Manifest:
    sequence: int
    digests: dict[str, str]

    @classmethod
    def stage(cls, sequence: int, parts: Parts, held: Set[str], write: Write) -> Self:
        """Write the parts that are not held. They count for nothing until the manifest is saved."""
        digests, written = {}, set(held)
        for name, part in parts.items():
            if part.digest and part.digest in held:
                digests[name] = part.digest
                continue
            if part.digest and part.transient:
                raise ValueError(f"part {name} has let go of its arrays, and is no longer saved")
            buffers = part.buffers()
            digest = digests[name] = checksum(buffers)
            if digest not in written:
                write(digest, buffers)
                written.add(digest)
        return cls(sequence, digests)

    def confirm(self, parts: Parts) -> None:
        """Tell the parts that this manifest has been saved."""
        for name, part in parts.items():
            part.digest = self.digests[name]
            if part.transient:
                part.arrays = {}

    def part(self, name: str, read: Read) -> Part:
        data = read(digest := self.digests[name])
        if checksum([data]) != digest:
            raise DamageError(f"part {name} fails its checksum")
        return Part.from_bytes(data, digest)

    def parts(self, read: Read) -> Parts:
        return {name: self.part(name, read) for name in self.digests}

    def to_bytes(self) -> bytes:
        body = orjson.dumps({"format": FORMAT, "sequence": self.sequence, "parts": self.digests})
        return checksum([body]).encode() + b"\n" + body

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        digest, _, body = data.partition(b"\n")
        if checksum([body]).encode() != digest:
            raise DamageError("its manifest fails its checksum")
        fields = orjson.loads(body)
        if fields["format"] != FORMAT:
            raise NavtropyError(
                f"the saved state has format {fields['format']} and this navtropy reads format "
                f"{FORMAT}: run the version that wrote it, or start with a new --state folder"
            )
        return cls(fields["sequence"], fields["parts"])
