"""`navtropy export`."""

import sys
from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from navtropy.commands.options import ConfigOption, FilesArgument
from navtropy.commands.reading import read_files
from navtropy.errors import NavtropyError

# An id may hold characters that a terminal would obey.
_CONTROLS = {code: f"\\x{code:02x}" for code in [*range(32), *range(127, 160)] if code != ord("\n")}


class Export(StrEnum):
    EDGES = "edges"
    PAGES = "pages"
    USERS = "users"
    SESSIONS = "sessions"
    LINKS = "links"


def export(
    table: Annotated[Export, Argument(help="The table to print.")],
    files: FilesArgument,
    every: Annotated[
        str | None, Option(metavar="PERIOD", help="For links: the period, by default 1h.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Print the transition counts, pages, users, sessions or links by period of files as CSV."""
    from navtropy.analysis.recorder import SessionRecorder
    from navtropy.outputs import columns, exports

    if every and table is not Export.LINKS:
        raise NavtropyError("--every is only for `export links`")
    period, recorder = columns.period(every or "1h"), SessionRecorder()
    run = read_files(
        files,
        config,
        quick=table not in (Export.PAGES, Export.USERS),
        keep_ids=table in (Export.USERS, Export.SESSIONS),
        recorder=recorder if table in (Export.SESSIONS, Export.LINKS) else None,
    )
    match table:
        case Export.EDGES:
            rows = exports.edges(run.links(), run.status().totals.sites)
        case Export.PAGES:
            rows = exports.pages(run)
        case Export.USERS:
            rows = exports.users(run)
        case Export.SESSIONS:
            rows = exports.table(columns.sessions(run, recorder))
        case Export.LINKS:
            rows = exports.table(columns.links(run, recorder, period))
    for text in exports.as_csv(rows):
        sys.stdout.buffer.write(
            (text.translate(_CONTROLS) if sys.stdout.isatty() else text).encode()
        )
