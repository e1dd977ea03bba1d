"""Files that are private to their owner and survive a power cut."""

import os
from collections.abc import Iterable
from pathlib import Path


def open_private(path: str, flags: int) -> int:
    """An `opener` for `open`."""
    return os.open(path, flags, 0o600)


def make_folder(path: Path) -> None:
    """A folder that is already there keeps its mode: it may be shared, as /var/lib is."""
    if not path.is_dir():
        path.mkdir(0o700, parents=True, exist_ok=True)
        sync_folder(path.parent)


def write_file(path: Path, buffers: Iterable[bytes | memoryview]) -> None:
    """Write all of a file or none of it. Its name is safe once its folder has been synced."""
    draft = path.with_name(f"{path.name}.draft")
    try:
        with open(draft, "wb", opener=open_private) as file:
            file.writelines(buffers)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def sync_folder(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
