"""The unit of saved state: named arrays and a little JSON, with no pickle."""

import io
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import orjson

from navtropy.arrays import Records

_META = "meta.json"


@dataclass(eq=False)
class Part:
    """A piece of state that nobody changes once it is made, so another thread can write it.

    A table that hands in the same part for a later checkpoint does not have it written again.
    """

    arrays: dict[str, Records] = field(default_factory=dict)
    meta: dict[str, Any] = field(default_factory=dict)
    digest: str | None = None
    """The checksum under which a store holds this part, once it does."""

    def to_bytes(self) -> bytes:
        meta = np.frombuffer(orjson.dumps(self.meta, option=orjson.OPT_SERIALIZE_NUMPY), np.uint8)
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **self.arrays, **{_META: meta})
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes, digest: str | None = None) -> Self:
        with np.load(io.BytesIO(data), allow_pickle=False) as archive:
            arrays = dict(archive)
        return cls(arrays, orjson.loads(arrays.pop(_META).tobytes()), digest)


Parts = dict[str, Part]
