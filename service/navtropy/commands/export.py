"""`navtropy export`."""

import sys
from enum import StrEnum
from typing import Annotated

from typer import Argument

from navtropy.commands.options import ConfigOption, FilesArgument
from navtropy.commands.reading import read_files

# An id may hold characters that a terminal would obey.
_CONTROLS = {code: f"\\x{code:02x}" for code in [*range(32), *range(127, 160)] if code != ord("\n")}


class Export(StrEnum):
    EDGES = "edges"
    PAGES = "pages"
    USERS = "users"


def export(
    table: Annotated[Export, Argument(help="The table to print.")],
    files: FilesArgument,
    config: ConfigOption = None,
) -> None:
    """Print the transition counts, pages or users of files as CSV."""
    from navtropy.outputs import exports

    run = read_files(files, config, quick=table is Export.EDGES, keep_ids=table is Export.USERS)
    match table:
        case Export.EDGES:
            rows = exports.edges(run.links(), run.status().totals.sites)
        case Export.PAGES:
            rows = exports.pages(run)
        case Export.USERS:
            rows = exports.users(run)
    for text in exports.as_csv(rows):
        sys.stdout.buffer.write(
            (text.translate(_CONTROLS) if sys.stdout.isatty() else text).encode()
        )
