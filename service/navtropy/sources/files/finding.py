"""Which files a path or a glob stands for, and what rotation has made of them."""

import contextlib
import enum
import fnmatch
import glob
import os
import re
import stat
from collections.abc import Iterator, Set
from dataclasses import dataclass
from pathlib import Path

_ROTATED = re.compile(
    r"""(?P<name>.+?)
    (?: [._-] (?:(?P<generation>\d{1,3})|\d[\dT._:-]*|old|bak)      # access.log.1, .log-20270102
      | [._-] \d{4}-?\d\d-?\d\d [\dT._:-]* (?P<extension>\.[a-z]+?) # access-2027-01-02.log
    )? (?:\.gz)?""",
    re.VERBOSE,
)


class Kin(enum.IntEnum):
    """How a file is related to what the operator asked for."""

    NEIGHBOUR = 0
    """It may hold the rest of a stream that is known, and is otherwise left alone."""
    ROTATED = 1
    """It has a name that rotation gives."""
    NAMED = 2


@dataclass(frozen=True)
class Found:
    path: str
    kin: Kin
    status: os.stat_result


def age_order(path: str, status: os.stat_result) -> tuple[int, int, str]:
    """Oldest first. A renamed file may be written to last, so its number says more."""
    parts = _ROTATED.fullmatch(path.rpartition(os.sep)[2])
    generation = int(parts["generation"] or 0) if parts else 0
    return -generation, status.st_mtime_ns, path


class Pattern:
    """A path or a glob."""

    def __init__(self, spec: str) -> None:
        path = Path(spec).expanduser().absolute()
        self.text = str(path)
        self._folders = str(path.parent)
        self._folder_glob = f"{self._folders}/".replace("**/", "*")
        name = glob.escape(path.name) if path.exists() else path.name
        self._matches = re.compile(fnmatch.translate(name)).match
        self._begins = re.compile(fnmatch.translate(name + "*")).match
        self._hidden = name.startswith(".")
        self.root = path.parent
        """The folder under which every match lies."""
        while re.search(r"[*?[]", str(self.root)) and not self.root.is_dir():
            self.root = self.root.parent

    def find(self, inodes: Set[int]) -> Iterator[Found]:
        """The matches and their kin, among them any file beside them with one of these inodes."""
        if str(self.root) == self._folders:
            yield from self._find_in(self._folders, inodes)
            return
        self.root.stat()
        for folder in glob.glob(self._folders + os.sep, recursive=True):  # noqa: PTH207
            # As in a shell, a wildcard passes over folders that are closed to us.
            with contextlib.suppress(FileNotFoundError, PermissionError):
                yield from self._find_in(folder, inodes)

    def covers(self, path: str) -> bool:
        """Whether a file would be found if it were there."""
        folder, name = os.path.split(path)
        near = folder == self._folders or fnmatch.fnmatch(f"{folder}/", self._folder_glob)
        return near and self._kin(name) is not None

    def _find_in(self, folder: str, inodes: Set[int]) -> Iterator[Found]:
        with os.scandir(folder) as entries:
            for entry in entries:
                kin = self._kin(entry.name)
                if kin is None and entry.inode() not in inodes:
                    continue
                try:
                    status = entry.stat()
                except FileNotFoundError:  # Just rotated, or a link to nowhere.
                    continue
                if stat.S_ISREG(status.st_mode):
                    yield Found(entry.path, kin or Kin.NEIGHBOUR, status)

    def _kin(self, name: str) -> Kin | None:
        if name.startswith(".") and not self._hidden:
            return None
        if self._matches(name):
            return Kin.NAMED
        parts = _ROTATED.fullmatch(name)
        if parts and self._matches(parts["name"] + (parts["extension"] or "")):
            return Kin.ROTATED
        return Kin.NEIGHBOUR if self._begins(name) else None
