"""`navtropy mark`."""

from typing import Annotated

from typer import Argument, Option

from navtropy.commands.client import Client, UrlOption
from navtropy.commands.options import ConfigOption, SiteOption, time_option


def mark(
    text: Annotated[str, Argument(metavar="TEXT", help="Such as 'deploy 4f2a'.")],
    time: Annotated[
        str | None, Option("--time", metavar="TIME", help="ISO 8601 or now-10m; by default now.")
    ] = None,
    site: SiteOption = None,
    url: UrlOption = None,
    config: ConfigOption = None,
) -> None:
    """Tell a running service of a deploy or other change, for alerts and charts to name."""
    moment = time_option(time)
    marker = Client(url, config).post("markers", text=text, time=moment, site=site)
    print(f"marker {marker['id']} at {marker['time']}")
