"""`navtropy simulate`: seeded traffic for a shop, to standard output, a file or Kafka."""

import gzip
import sys
import threading
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from navtropy.commands.options import ConfigOption
from navtropy.errors import NavtropyError

_INCIDENT_HELP = (
    "Such as swap@26h+30m, timed from --start; may be repeated. Faults: broken-link, swap, "
    "login-loop, wandering. Harmless: surge, night-audience, crawler."
)


def simulate(
    out: Annotated[
        str,
        Option("--out", "-o", metavar="WHERE", help="A file, - or kafka://HOST:PORT/TOPIC."),
    ] = "-",
    layout: Annotated[
        Literal["json", "combined"], Option("--format", help="JSON lines or an access log.")
    ] = "json",
    seed: Annotated[int, Option(min=0, help="The same seed gives the same clicks.")] = 0,
    pages: Annotated[int, Option(help="How many pages the shop has.")] = 50,
    sessions_per_day: Annotated[int, Option(help="A session has about six clicks.")] = 20_000,
    users: Annotated[int, Option(help="How many users may come.")] = 50_000,
    start: Annotated[
        str | None,
        Option(metavar="TIME", help="ISO 8601 or now-3d.  [default: 2026-01-05; with --live, now]"),
    ] = None,
    duration: Annotated[str, Option(metavar="SPAN", help="Such as 90m or 2d6h.")] = "1d",
    site: Annotated[str, Option(metavar="NAME", help="The site's name.")] = "shop.example",
    incident: Annotated[
        list[str] | None, Option(metavar="KIND@START+SPAN", help=_INCIDENT_HELP)
    ] = None,
    live: Annotated[bool, Option("--live", help="Hold each click until its time comes.")] = False,
    config: ConfigOption = None,
) -> None:
    """Write seeded traffic for a simulated shop, with optional incidents."""
    from navtropy.config.settings import load_settings
    from navtropy.simulation import notation, traffic
    from navtropy.simulation.render import Renderer
    from navtropy.simulation.scenario import MONDAY, Scenario
    from navtropy.times import wall_clock

    settings, now = load_settings(config), wall_clock()
    origin = notation.start(start, now) if start else now if live else MONDAY
    scenario = Scenario(
        seed=seed,
        pages=pages,
        sessions_per_day=sessions_per_day,
        users=users,
        start=origin,
        duration=notation.duration(duration),
        site=site,
        episodes=tuple(notation.episode(text, origin) for text in incident or ()),
    )
    if any(episode.start >= scenario.end for episode in scenario.episodes):
        raise NavtropyError(f"an --incident starts after the end of --duration {duration}")
    renderer = Renderer(scenario)
    render = renderer.json if layout == "json" else renderer.combined
    batches = traffic.traffic(scenario)
    if live:
        batches = traffic.live(batches, threading.Event())
    if out.startswith("kafka://"):
        from navtropy.sources.kafka.producer import produce

        records = (
            (b"u%d" % user, line)
            for clicks in batches
            for user, line in zip(clicks.users.tolist(), render(clicks).splitlines(), strict=True)
        )
        produce(out, settings.kafka, records)
    else:
        _write(out, map(render, batches))


def _write(out: str, texts: Iterable[bytes]) -> None:
    if "://" in out:
        raise NavtropyError(f"cannot write to {out}: give a file, - or kafka://HOST:PORT/TOPIC")
    with nullcontext(sys.stdout.buffer) if out == "-" else Path(out).open("wb") as file:
        for text in texts:
            file.write(gzip.compress(text, 1, mtime=0) if out.endswith(".gz") else text)
            file.flush()
