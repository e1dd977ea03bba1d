"""`navtropy serve`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from navtropy.commands.options import ConfigOption
from navtropy.errors import NavtropyError

if TYPE_CHECKING:
    from navtropy.config.settings import Settings


def serve(
    source: Annotated[
        list[str] | None,
        Option(metavar="S...", help="A file, a glob, -, http, beacon or kafka://HOST:PORT/TOPIC."),
    ] = None,
    more_sources: Annotated[list[str] | None, Argument(hidden=True, metavar="")] = None,
    listen: Annotated[
        str | None, Option(metavar="HOST:PORT", help="By default 127.0.0.1:8477.")
    ] = None,
    state: Annotated[
        Path | None, Option(metavar="DIR", help="Where to save; by default ./navtropy-state.")
    ] = None,
    group: Annotated[
        str | None, Option(metavar="NAME", help="Share a Kafka source with other workers.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Follow sources, and serve metrics, alerts, the API and the dashboard."""
    from navtropy.config.settings import load_settings

    sources = [*(source or []), *(more_sources or [])] or None
    given = {"sources": sources, "listen": listen, "state": state, "group": group}
    run(load_settings(config, server=given))


def run(settings: Settings) -> None:
    from navtropy.outputs.api import server
    from navtropy.runtime.single_process import SingleProcess
    from navtropy.sources.open import BEACON

    if not settings.server.sources:
        raise NavtropyError("name a source, such as --source /var/log/nginx/access.log")
    if BEACON in settings.server.sources and not settings.beacon.origins:
        raise NavtropyError(
            'list your site in beacon.origins, as in NAVTROPY_BEACON__ORIGINS="https://shop.example"'
        )
    if settings.groups.links_file:
        from navtropy.analysis.links_file import read_links

        read_links(settings.groups.links_file)
    if settings.server.group:
        from navtropy.runtime.group.worker import Worker

        server.serve(lambda: Worker(settings), settings)
    else:
        server.serve(lambda: SingleProcess(settings), settings)
