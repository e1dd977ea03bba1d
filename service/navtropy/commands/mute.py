"""`navtropy mute`."""

from typing import Annotated

from typer import Argument, Option

from navtropy.commands.client import Client, UrlOption
from navtropy.commands.options import ConfigOption, SiteOption
from navtropy.times import MINUTE


def mute(
    page: Annotated[
        str, Argument(metavar="PAGE", help="A page or family, such as '/products/*'. '*' is all.")
    ],
    span: Annotated[str, Option("--for", metavar="SPAN", help="Such as 90m or 2d.")],
    reason: Annotated[str | None, Option(metavar="TEXT", help="Shown with the mute.")] = None,
    site: SiteOption = None,
    url: UrlOption = None,
    config: ConfigOption = None,
) -> None:
    """Push no alert on a page or family for a time."""
    from navtropy.simulation.notation import duration

    minutes, client = duration(span) / MINUTE, Client(url, config)
    made = client.post("mutes", page=page, minutes=minutes, site=site, reason=reason)
    print(f"mute {made['id']} until {made['until'][:19]}Z")
