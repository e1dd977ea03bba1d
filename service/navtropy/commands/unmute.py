"""`navtropy unmute`."""

from typing import Annotated
from urllib.parse import quote

from typer import Argument

from navtropy.commands.client import Client, UrlOption
from navtropy.commands.options import ConfigOption


def unmute(
    id: Annotated[str, Argument(metavar="ID", help="As `navtropy alerts` lists it.")],
    url: UrlOption = None,
    config: ConfigOption = None,
) -> None:
    """End a mute early."""
    Client(url, config).delete(f"mutes/{quote(id, safe='')}")
