"""The files of a folder's parts. A part that both checkpoints need is kept twice."""

import logging
from collections import deque
from collections.abc import Set
from pathlib import Path

from navtropy.errors import NavtropyError
from navtropy.runtime.store.manifest import DamageError, checksum
from navtropy.state.disk import write_file

log = logging.getLogger(__name__)

_CHECKED_BYTES = 8 << 20  # At each commit, so that damage is mended before the other copy has some.


class PartFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._to_check = deque[str]()

    @staticmethod
    def names(digest: str) -> tuple[str, str]:
        return f"part-{digest}", f"part-{digest}.copy"

    def write(self, digest: str, buffers: list[memoryview], copies: int = 1) -> None:
        for name in self.names(digest)[:copies]:
            write_file(self._folder / name, buffers)

    def read(self, digest: str) -> bytes:
        """From the first copy that is sound."""
        first, second = self.names(digest)
        try:
            return self._read(first, digest)
        except DamageError:
            if not (self._folder / second).exists():
                raise
        return self._read(second, digest)

    def keep_twice(self, digests: Set[str]) -> set[str]:
        """Copy the parts that have one file, and check a few. Returns those with no sound file."""
        single = {d for d in digests if not all((self._folder / n).exists() for n in self.names(d))}
        self._to_check = deque(d for d in self._to_check if d in digests) or deque(digests - single)
        lost, checked = set(), 0
        while single or (self._to_check and checked < _CHECKED_BYTES):
            digest = single.pop() if single else self._to_check.popleft()
            try:
                checked += self._mend(digest)
            except DamageError:
                lost.add(digest)
        return lost

    def _mend(self, digest: str) -> int:
        data = self.read(digest)
        for name in self.names(digest):
            path = self._folder / name
            if not path.exists():
                write_file(path, [data])
            elif read_saved(path) != data:
                log.error("%s was damaged, and is mended from its copy: check the disk", path)
                write_file(path, [data])
        return len(data)

    def _read(self, name: str, digest: str) -> bytes:
        if checksum([data := read_saved(self._folder / name)]) != digest:
            raise DamageError(f"{name} fails its checksum")
        return data


def read_saved(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except PermissionError:
        raise NavtropyError(f"cannot read {path}: run navtropy as the user who owns it") from None
    except OSError as error:
        raise DamageError(f"{path.name}: {error.strerror}") from None
