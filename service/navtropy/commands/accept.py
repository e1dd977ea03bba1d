"""`navtropy accept`."""

from typing import Annotated
from urllib.parse import quote

from typer import Argument

from navtropy.commands.client import Client, UrlOption
from navtropy.commands.options import ConfigOption
from navtropy.terminal import printable


def accept(
    id: Annotated[str, Argument(metavar="ID", help="As `navtropy alerts` lists it.")],
    url: UrlOption = None,
    config: ConfigOption = None,
) -> None:
    """Say that an alert's change was intended: end it, and learn the change."""
    alert = Client(url, config).post(f"alerts/{quote(id, safe='')}/accept")
    print(printable(f"accepted: {alert['summary']}"))
