"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config",
        metavar="FILE",
        envvar="NAVTROPY_CONFIG",
        help="A TOML file of settings. NAVTROPY_TABLE__KEY variables override it.",
    ),
]

FilesArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...",
        allow_dash=True,
        help="Access logs or event files, plain or gzip, in any order. - is standard input.",
    ),
]
