"""Arguments that several commands take."""

import re
from pathlib import Path
from typing import Annotated

import typer

from navtropy.times import SECOND, to_datetime, wall_clock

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

SiteOption = Annotated[
    str | None, typer.Option("--site", metavar="NAME", help="One site, where there are several.")
]


def time_option(text: str | None) -> str | None:
    """In RFC 3339, from ISO 8601, epoch seconds, `now` or `now-2h`. Without an offset it is UTC."""
    if text is None:
        return None
    from navtropy.simulation.notation import start

    is_epoch = re.fullmatch(r"[0-9]{9,10}", text)
    try:
        return to_datetime(
            int(text) * SECOND if is_epoch else start(text, wall_clock())
        ).isoformat()
    except OverflowError:
        raise typer.BadParameter(f"{text!r} is out of range") from None
