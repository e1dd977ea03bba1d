"""Reading files with a progress bar, for the commands that do."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from navtropy.analysis.recorder import SessionRecorder
    from navtropy.runtime.file_run import FileRun


def read_files(
    files: list[Path],
    config: Path | None,
    *,
    quick: bool = False,
    keep_ids: bool = False,
    recorder: SessionRecorder | None = None,
) -> FileRun:
    from rich.console import Console
    from rich.progress import Progress

    from navtropy.config.settings import load_settings
    from navtropy.runtime.file_run import FileRun

    settings, console = load_settings(config), Console(stderr=True)
    size = sum(f.stat().st_size for f in files) if all(f.is_file() for f in files) else None
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Reading", total=size)
        return FileRun(
            files,
            settings,
            quick=quick,
            keep_ids=keep_ids,
            recorder=recorder,
            progress=lambda n: bar.advance(task, n),
        )
