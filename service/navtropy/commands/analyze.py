"""`navtropy analyze`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo

from typer import Option

from navtropy.commands.options import ConfigOption, FilesArgument
from navtropy.commands.reading import read_files
from navtropy.errors import NavtropyError

if TYPE_CHECKING:
    from navtropy.alerts.models import Marker


def analyze(
    files: FilesArgument,
    json: Annotated[bool, Option("--json", help="Print the report as JSON.")] = False,
    quick: Annotated[
        bool, Option("--quick", help="Stop at counts and the entropy of sites and users.")
    ] = False,
    full: Annotated[
        bool, Option("--full", help="Print all sections, and not just about two screens.")
    ] = False,
    html: Annotated[
        Path | None, Option(metavar="OUT", help="Also write the dashboard as one offline file.")
    ] = None,
    markers: Annotated[
        Path | None, Option(metavar="FILE", help="Deploys and the like: a time and a text a line.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Report on files: entropy, the alerts that would have fired, trails, clones and groups."""
    import orjson
    from rich.console import Console

    from navtropy.outputs.report import summary

    if quick and html:
        raise NavtropyError("--html needs the full analysis: leave out --quick")
    if html and html.exists() and any(file.exists() and html.samefile(file) for file in files):
        raise NavtropyError(f"--html would overwrite the input {html}")
    if html and _holds_other_data(html):
        raise NavtropyError(f"--html would overwrite {html}, which is not HTML: name a new file")
    if quick and markers:
        raise NavtropyError("--markers are for alerts: leave out --quick")
    marked = _read_markers(markers, config) if markers else None
    run = read_files(files, config, quick=quick)
    if marked:
        run.mark(marked)
    if html:
        from navtropy.outputs.dashboard.offline import write_report

        write_report(run, html)
    if json:
        layout = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
        sys.stdout.buffer.write(orjson.dumps(summary.as_json(run), option=layout))
    else:
        console = Console(highlight=False)
        for section in summary.sections(run, full):
            console.print(section, crop=False)


def _read_markers(path: Path, config: Path | None) -> "list[Marker]":
    from navtropy.alerts.markers_file import read_markers
    from navtropy.config.settings import load_settings

    return read_markers(path, ZoneInfo(load_settings(config).input.timezone))


def _holds_other_data(path: Path) -> bool:
    """In `--html access.log*`, the first log is taken for the output."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(64).lstrip().lower()
    return bool(start) and not start.startswith((b"<!doctype html", b"<html"))
