"""A checkpoint as a list of parts by checksum, whatever holds their bytes."""

from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass
from typing import Self

import orjson
import xxhash

from navtropy.runtime.store.format import FORMAT, migrated, refuse_newer
from navtropy.state.part import Part, Parts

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
    owner: str = ""
    """In a group, a hash of the key under which the users in the parts were hashed."""
    format: int = FORMAT

    @classmethod
    def stage(
        cls, sequence: int, parts: Parts, held: Set[str], write: Write, owner: str = ""
    ) -> Self:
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
        return cls(sequence, digests, owner)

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
        """In the current format, whichever they were saved in."""
        return migrated({name: self.part(name, read) for name in self.digests}, self.format)

    def to_bytes(self) -> bytes:
        fields = {"format": self.format, "sequence": self.sequence, "owner": self.owner}
        body = orjson.dumps(fields | {"parts": self.digests})
        return checksum([body]).encode() + b"\n" + body

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        digest, _, body = data.partition(b"\n")
        if checksum([body]).encode() != digest:
            raise DamageError("its manifest fails its checksum")
        fields = orjson.loads(body)
        refuse_newer(fields["format"])
        return cls(fields["sequence"], fields["parts"], fields.get("owner", ""), fields["format"])
