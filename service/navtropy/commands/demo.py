"""`navtropy demo`: the real service, following a log that a simulated shop is writing."""

import logging
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Option

from navtropy.commands.options import ConfigOption

log = logging.getLogger(__name__)


def demo(
    listen: Annotated[
        str | None, Option(metavar="HOST:PORT", help="By default 127.0.0.1:8477.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Serve a simulated shop with three days of history, live traffic and an incident."""
    from navtropy.commands.serve import run
    from navtropy.config.settings import load_settings
    from navtropy.simulation import story
    from navtropy.times import wall_clock

    with tempfile.TemporaryDirectory(prefix="navtropy-demo-") as folder:
        events = Path(folder, "shop.jsonl")
        own = {"listen": listen, "sources": [str(events)], "state": Path(folder, "state")}
        settings = load_settings(config, server=own, model={"goals": [story.GOAL]})
        with story.logged(story.scenario(wall_clock()), events):
            log.info("%s", story.SYNOPSIS)
            run(settings)
