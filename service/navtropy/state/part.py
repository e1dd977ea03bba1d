"""The unit of saved state: named arrays and a little JSON, with no pickle."""

from ast import literal_eval
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import orjson
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from navtropy.arrays import Records, as_bytes

_HEADER = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE


@dataclass(eq=False)
class Part:
    """A piece of state that nobody changes once it is made, so another thread can write it.

    A table that hands in the same part for a later checkpoint does not have it written again.
    """

    arrays: dict[str, Records] = field(default_factory=dict)
    meta: dict[str, Any] = field(default_factory=dict)
    digest: str | None = None
    """The checksum under which a store holds this part, once it does."""
    transient: bool = False
    """Whether the arrays are a copy made only for saving, to be let go once they are saved."""

    def buffers(self) -> list[memoryview]:
        """A line of JSON, then each array's own memory: saving copies nothing."""
        layout = {
            name: (repr(dtype_to_descr(array.dtype)), array.shape, array.dtype.isalignedstruct)
            for name, array in self.arrays.items()
        }
        header = orjson.dumps([layout, self.meta], option=_HEADER)
        arrays = (as_bytes(np.ascontiguousarray(array)).data for array in self.arrays.values())
        return [memoryview(header), *arrays]

    def to_bytes(self) -> bytes:
        return b"".join(self.buffers())

    @classmethod
    def bundle(cls, parts: "Parts") -> Self:
        """Many small parts as one, to be written as one file."""
        arrays = {
            f"{number}/{name}": array
            for number, part in enumerate(parts.values())
            for name, array in part.arrays.items()
        }
        return cls(arrays, {"parts": [(name, part.meta) for name, part in parts.items()]})

    def unbundled(self) -> "Parts":
        parts = [Part(meta=meta) for _, meta in self.meta["parts"]]
        for path, array in self.arrays.items():
            number, name = path.split("/", 1)
            parts[int(number)].arrays[name] = array
        return {name: part for (name, _), part in zip(self.meta["parts"], parts, strict=True)}

    @classmethod
    def from_bytes(cls, data: bytes, digest: str | None = None, start: int = 0) -> Self:
        offset = data.index(b"\n", start) + 1
        layout, meta = orjson.loads(data[start:offset])
        arrays = {}
        for name, (description, shape, *aligned) in layout.items():
            array = arrays[name] = np.empty(shape, _dtype(description, *aligned))
            as_bytes(array)[:] = np.frombuffer(data, np.uint8, array.nbytes, offset)
            offset += array.nbytes
        return cls(arrays, meta, digest)


Parts = dict[str, Part]


def _dtype(description: str, aligned: bool = False) -> np.dtype[Any]:
    """numpy's description leaves `aligned` out. To numba that makes another type, for which every
    kernel would be compiled again. Format 1 did not save it."""
    dtype = descr_to_dtype(literal_eval(description))
    if not (aligned and dtype.fields):
        return dtype
    fields = [(name, field[0]) for name, field in dtype.fields.items()]
    rebuilt = np.dtype(fields, align=True)
    return rebuilt if rebuilt == dtype else dtype


def prefixed(prefix: str, parts: Parts) -> Parts:
    return {f"{prefix}/{name}": part for name, part in parts.items()}


def under(prefix: str, parts: Parts) -> Parts:
    """The parts that `prefixed` was given."""
    start = f"{prefix}/"
    return {name[len(start) :]: part for name, part in parts.items() if name.startswith(start)}
