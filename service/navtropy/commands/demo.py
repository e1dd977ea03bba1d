"""`navtropy demo`: the real service, following a log that a simulated shop is writing."""

import logging
import tempfile
import threading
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
    """Serve a simulated shop with three days of history, a campaign and an outage."""
    from navtropy.alerts.markers import new_marker
    from navtropy.config.settings import load_settings
    from navtropy.outputs.api.server import serve
    from navtropy.runtime.commands import AddMarker
    from navtropy.runtime.single_process import SingleProcess
    from navtropy.simulation import story
    from navtropy.times import to_datetime, wall_clock

    def open_service() -> SingleProcess:
        service = SingleProcess(settings)
        for text, time in story.markers(now).items():
            command = AddMarker(marker=new_marker(text, to_datetime(time), None))
            # On another thread, because a command waits for the service to run.
            threading.Thread(target=service.execute, args=(command,), daemon=True).start()
        return service

    with tempfile.TemporaryDirectory(prefix="navtropy-demo-") as folder:
        access_log, now = Path(folder, "access.log"), wall_clock()
        own = {"listen": listen, "sources": [str(access_log)], "state": Path(folder, "state")}
        settings = load_settings(config, server=own, model={"goals": [story.GOAL]})
        with story.logged(story.scenario(now), access_log):
            log.info("%s", story.SYNOPSIS)
            serve(open_service, settings)
