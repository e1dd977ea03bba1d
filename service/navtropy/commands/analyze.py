"""`navtropy analyze`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from navtropy.commands.options import ConfigOption, FilesArgument
from navtropy.commands.reading import read_files
from navtropy.errors import NavtropyError


def analyze(
    files: FilesArgument,
    json: Annotated[bool, Option("--json", help="Print the report as JSON.")] = False,
    quick: Annotated[
        bool, Option("--quick", help="Stop at counts and the entropy of sites and users.")
    ] = False,
    html: Annotated[
        Path | None, Option(metavar="OUT", help="Also write the dashboard as one offline file.")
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
    run = read_files(files, config, quick=quick)
    if html:
        from navtropy.outputs.dashboard.offline import write_report

        write_report(run, html)
    if json:
        layout = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
        sys.stdout.buffer.write(orjson.dumps(summary.as_json(run), option=layout))
    else:
        console = Console(highlight=False)
        for section in summary.sections(run):
            console.print(section)


def _holds_other_data(path: Path) -> bool:
    """In `--html access.log*`, the first log is taken for the output."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(64).lstrip().lower()
    return bool(start) and not start.startswith((b"<!doctype html", b"<html"))
