"""Keeping up with which files exist, at little cost in time and descriptors."""

import logging
import time
from collections.abc import Iterator, Sequence, Set

from navtropy.errors import NavtropyError
from navtropy.sources.files.finding import Found, Kin, Pattern, age_order
from navtropy.sources.files.logfile import LogFile

log = logging.getLogger(__name__)

MAX_OPEN = 64
REST = 100
"""After listing the folders, let this many times its CPU time pass before doing it again."""

_UNREADABLE_PACKING = (".bz2", ".xz", ".zst", ".lz4", ".zip")

_Key = tuple[int, int]


class WatchedFiles:
    """The files of some patterns. Those that changed last stay open, and so can be read to
    their end even if they are moved away or deleted."""

    def __init__(self, patterns: Sequence[Pattern]) -> None:
        self._patterns = patterns
        self._files: dict[_Key, LogFile] = {}
        self._open: set[LogFile] = set()
        self._skipped: set[str] = set()
        self._next_listing = 0.0
        self._started = False
        self.faults: dict[str, str] = {}
        """What keeps a path from being read, for each path that the operator asked for."""

    def __iter__(self) -> Iterator[LogFile]:
        return iter(self._files.values())

    @property
    def open_files(self) -> list[LogFile]:
        return list(self._open)

    @property
    def listing_due(self) -> bool:
        return time.monotonic() >= self._next_listing

    def list_soon(self) -> None:
        self._next_listing = 0.0

    def relist(self, inodes: Set[int]) -> list[LogFile]:
        """Look through the folders. Gives every file, oldest first."""
        began = time.thread_time()
        found = self._find(inodes)
        for key, file in tuple(self._files.items()):
            file.listed = key in found
            if not file.listed and (file.finished or not file.is_open):
                self._close(self._files.pop(key))
        for key, entry in found.items():
            file = self._files.setdefault(key, LogFile(entry))
            file.path, file.kin, file.status = entry.path, entry.kin, entry.status
        paths = {entry.path for entry in found.values()} | {str(p.root) for p in self._patterns}
        self.faults = {path: fault for path, fault in self.faults.items() if path in paths}
        files = sorted(self, key=lambda file: age_order(file.path, file.status))
        self._next_listing = time.monotonic() + REST * (time.thread_time() - began)
        return files

    def used(self, file: LogFile) -> None:
        """Note that a file could be read, and keep within the limit on descriptors."""
        self.faults.pop(file.path, None)
        if file.is_open:
            self._open.add(file)
        if len(self._open) > MAX_OPEN:
            self._close(min(self._open, key=lambda f: (not f.listed, f.status.st_mtime_ns)))

    def failed(self, file: LogFile, error: OSError) -> None:
        self._close(file)
        file.look_again()
        file.rewind()  # A read that failed half way has lost what it unpacked.
        if isinstance(error, FileNotFoundError):
            self.list_soon()
        elif file.kin == Kin.NAMED or file.stream:
            self._note(file.path, f"cannot read {file.path}: {error.strerror}")

    def start(self) -> None:
        """A fault so far stops the start. From now on one is logged, and may pass."""
        self._started = True
        for fault in self.faults.values():
            self.close()
            raise NavtropyError(f"{fault}; check the path, and that this user may read it")

    def close(self) -> None:
        for file in self:
            self._close(file)

    def _close(self, file: LogFile) -> None:
        file.close()
        self._open.discard(file)

    def _note(self, path: str, fault: str) -> None:
        if path not in self.faults and self._started:
            log.error("%s; trying again until it works", fault)
        self.faults[path] = fault

    def _find(self, inodes: Set[int]) -> dict[_Key, Found]:
        found: dict[_Key, Found] = {}
        for pattern in self._patterns:
            try:
                entries = tuple(pattern.find(inodes))
            except OSError as error:
                self._note(str(pattern.root), f"cannot list {error.filename}: {error.strerror}")
                continue
            self.faults.pop(str(pattern.root), None)
            for entry in entries:
                key = entry.status.st_dev, entry.status.st_ino
                if entry.path.endswith(_UNREADABLE_PACKING):
                    if self._started and entry.kin == Kin.NAMED and entry.path not in self._skipped:
                        log.warning("skipping %s: only plain and gzip files are read", entry.path)
                        self._skipped.add(entry.path)
                elif key not in found or entry.kin > found[key].kin:
                    found[key] = entry
        return found
