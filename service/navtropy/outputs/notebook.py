"""Reading logs and exports from Python, exactly as the commands read them."""

import glob
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from navtropy.analysis.notebook import SessionChain
from navtropy.analysis.recorder import SessionRecorder
from navtropy.config.settings import Settings, load_settings
from navtropy.errors import NavtropyError
from navtropy.outputs import columns
from navtropy.runtime.file_run import FileRun

File = str | os.PathLike[str]
Files = File | Iterable[File]
Config = File | Mapping[str, dict[str, Any]] | None


def read_chain(files: Files, site: str | None = None, config: Config = None) -> SessionChain:
    """The chain of one site. `config` is a TOML file, or its tables as a dict."""
    settings = _settings(config)
    run = FileRun(_paths(files), settings)
    sites = list(run.status().totals.sites)
    if site not in sites and (site is not None or len(sites) > 1):
        raise NavtropyError(f"give one of the files' sites as site=: {', '.join(sites[:20])}")
    counts = run.analysis(site or sites[0]).counts
    return SessionChain(counts.pages, counts.links, counts.histories, settings.model)


def read_sessions(files: Files, config: Config = None) -> columns.Columns:
    """A row for each page of each session, for `pandas.DataFrame` or `polars.DataFrame`."""
    recorder = SessionRecorder()
    run = FileRun(_paths(files), _settings(config), quick=True, keep_ids=True, recorder=recorder)
    return columns.sessions(run, recorder)


def read_links(files: Files, every: str = "1h", config: Config = None) -> columns.Columns:
    """A row for each link in each period, for `pandas.DataFrame` or `polars.DataFrame`."""
    length, recorder = columns.period(every), SessionRecorder()
    run = FileRun(_paths(files), _settings(config), quick=True, recorder=recorder)
    return columns.links(run, recorder, length)


def _settings(config: Config) -> Settings:
    if isinstance(config, Mapping):
        return load_settings(None, **config)
    return load_settings(Path(config).expanduser() if config else None)


def _paths(files: Files) -> list[Path]:
    """No shell has expanded `~` and `*`."""
    paths = []
    for file in [files] if isinstance(files, str | os.PathLike) else files:
        path = Path(file).expanduser()
        matches = [] if path.exists() else sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207
        paths += list(map(Path, matches)) or [path]
    if not paths:
        raise NavtropyError("name at least one file")
    return paths
