"""Checkpoints in a folder: the latest two manifests, and the parts that they name."""

import contextlib
import errno
import fcntl
import logging
import re
from collections.abc import Sequence
from pathlib import Path

from navtropy.errors import NavtropyError
from navtropy.runtime.store.manifest import DamageError, Manifest, checksum
from navtropy.runtime.store.part_files import PartFiles, read_saved
from navtropy.state.disk import make_folder, open_private, sync_folder, write_file
from navtropy.state.part import Parts

log = logging.getLogger(__name__)

_MANIFEST = re.compile(r"manifest-([0-9]+)")
_OURS = re.compile(r"(manifest-[0-9]+|part-[0-9a-f]{32}(\.copy)?|first)(\.draft)?")
# Marks a first commit under way, so that its parts are not taken for the remains of a lost state.
_FIRST = "first"
_WAY_OUT = "restore the folder from a backup, or start afresh with a new --state folder"


class FolderStore:
    """For one thread at a time."""

    transactional = False

    def __init__(self, path: Path) -> None:
        self.fell_back = False
        """Whether `load` may have given an older checkpoint than the last one committed."""
        self.size = 0
        """The bytes that both checkpoints take together."""
        self._folder = path / "checkpoints"
        self._parts = PartFiles(self._folder)
        self._kept: list[Manifest] = []  # Newest first.
        self._held: set[str] = set()  # Parts that this process has checked or written.
        self._sequence: int | None = None
        try:
            make_folder(path)
            make_folder(self._folder)
            self._lock = open(path / "lock", "ab", opener=open_private)  # noqa: SIM115
        except OSError as error:
            raise NavtropyError(
                f"cannot keep state in {path}: {error.strerror}; choose a folder with --state"
            ) from None
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.close()
            raise NavtropyError(
                f"another navtropy is using {path}: stop it, or give this one its own --state"
            ) from None

    def load(self) -> Parts | None:
        names = self._names()
        matches = filter(None, map(_MANIFEST.fullmatch, names))
        sequences = sorted((int(match[1]) for match in matches), reverse=True)
        if sequences:
            return self._newest_whole(sequences, lone=len(sequences) == 1 and _FIRST not in names)
        if _FIRST not in names and any(name.startswith("part-") for name in names):
            raise NavtropyError(f"the manifests in {self._folder} are missing: {_WAY_OUT}")
        self._sequence = 0
        return None

    def commit(self, parts: Parts, output: Sequence[object] = ()) -> None:
        if self._sequence is None:
            self.load()
        sequence = (self._sequence or 0) + 1
        before = self._names()
        try:
            if not self._kept:
                write_file(self._folder / _FIRST, [])
                sync_folder(self._folder)
            manifest = Manifest.stage(sequence, parts, self._held, self._parts.write)
            self._protect(parts, manifest)
            sync_folder(self._folder)
            # The first has a twin, so that a manifest on its own always shows a loss.
            older = self._kept[0] if self._kept else Manifest(0, manifest.digests)
            for new in [manifest] if self._kept else [older, manifest]:
                write_file(self._manifest_path(new.sequence), [new.to_bytes()])
            sync_folder(self._folder)
        except Exception:
            with contextlib.suppress(OSError):
                self._delete(self._names() - before)
            raise
        self._sequence, self._kept = sequence, [manifest, older]
        self._held = self._held & self._digests() | set(manifest.digests.values())
        manifest.confirm(parts)
        self._sweep()

    def close(self) -> None:
        self._lock.close()

    def _newest_whole(self, sequences: list[int], lone: bool) -> Parts:
        faults = []
        for index, sequence in enumerate(sequences):
            try:
                manifest = self._read_manifest(sequence)
                parts = manifest.parts(self._parts.read)
            except DamageError as damage:
                faults.append(f"checkpoint {sequence} is damaged ({damage})")
                continue
            if lone:
                faults.append("one of the two checkpoints is missing")
            if faults:
                self.fell_back = True
                log.error("%s: %s; going on from %d", self._folder, ", ".join(faults), sequence)
            self._kept, self._held = [manifest], set(manifest.digests.values())
            with contextlib.suppress(DamageError):
                self._kept += map(self._read_manifest, sequences[index + 1 : index + 2])
            self._sequence = sequences[0]
            self._measure()
            return parts
        raise NavtropyError(f"{self._folder}: {', '.join(faults)}; {_WAY_OUT}")

    def _protect(self, parts: Parts, manifest: Manifest) -> None:
        """See to it that one damaged file cannot spoil both checkpoints."""
        older = set((self._kept[0] if self._kept else manifest).digests.values())
        by_digest = {digest: parts[name] for name, digest in manifest.digests.items()}
        # A transient part could not be written again later, so its copy is made at once.
        needed = {d for d, part in by_digest.items() if d in older or part.transient}
        for digest in self._parts.keep_twice(needed):
            if checksum(buffers := by_digest[digest].buffers()) != digest:
                raise OSError(errno.EIO, f"both copies of a part in {self._folder} are damaged")
            log.error("a part in %s was damaged, and is written again", self._folder)
            self._parts.write(digest, buffers, copies=2)

    def _sweep(self) -> None:
        wanted = {name for digest in self._digests() for name in self._parts.names(digest)}
        wanted |= {self._manifest_path(manifest.sequence).name for manifest in self._kept}
        self._delete(self._names() - wanted)
        self._measure()

    def _delete(self, names: set[str]) -> None:
        """Manifests, then parts, then the mark: stopping at any point leaves a sound folder."""
        for name in sorted(names, key=lambda name: (name == _FIRST, name)):
            (self._folder / name).unlink()
        sync_folder(self._folder)

    def _measure(self) -> None:
        self.size = sum((self._folder / name).stat().st_size for name in self._names())

    def _names(self) -> set[str]:
        return {path.name for path in self._folder.iterdir() if _OURS.fullmatch(path.name)}

    def _digests(self) -> set[str]:
        return {digest for manifest in self._kept for digest in manifest.digests.values()}

    def _manifest_path(self, sequence: int) -> Path:
        return self._folder / f"manifest-{sequence:09d}"

    def _read_manifest(self, sequence: int) -> Manifest:
        return Manifest.from_bytes(read_saved(self._manifest_path(sequence)))
