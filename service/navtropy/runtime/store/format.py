"""The version of all that navtropy saves or sends between workers.

Kernels check no bounds, so bytes of another layout must never reach them. To change a layout
after a release, raise `FORMAT` and add a module to `migrations/` that leads to it.
"""

import re
from importlib import import_module
from typing import Protocol, cast

from navtropy.errors import NavtropyError
from navtropy.state.part import Part, Parts

FORMAT = 2

_HEADER = re.compile(rb"navtropy (\d+)\n")


class Migration(Protocol):
    """The module `migrations.to_format_N`, which takes format N - 1."""

    def checkpoint(self, parts: Parts) -> Parts: ...

    def message(self, part: Part) -> Part: ...


def refuse_newer(version: int) -> None:
    if version > FORMAT:
        raise NavtropyError(
            f"the saved state has format {version} and this navtropy reads up to format {FORMAT}: "
            "run the version that wrote it, or start afresh with another --state or --group"
        )


def migrated(parts: Parts, version: int) -> Parts:
    """A checkpoint in the current format."""
    for step in _migrations(version):
        # Without its digest a part counts as unsaved, so the next checkpoint writes it anew.
        parts = step.checkpoint({name: Part(p.arrays, p.meta) for name, p in parts.items()})
    return parts


def dump_message(part: Part) -> bytes:
    """A batch for the spool, or for a topic between two stages."""
    return b"".join([b"navtropy %d\n" % FORMAT, *part.buffers()])


def load_message(data: bytes) -> Part:
    header = _HEADER.match(data)  # Format 1 had none.
    steps = _migrations(int(header[1]) if header else 1)
    part = Part.from_bytes(data, start=header.end() if header else 0)
    for step in steps:
        part = step.message(part)
    return part


def _migrations(version: int) -> list[Migration]:
    refuse_newer(version)
    names = (f"{__package__}.migrations.to_format_{n}" for n in range(version + 1, FORMAT + 1))
    return [cast(Migration, import_module(name)) for name in names]
