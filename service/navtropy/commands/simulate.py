"""`navtropy simulate`: seeded traffic for a shop, to standard output, a file or Kafka."""

import gzip
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from navtropy.commands.options import ConfigOption
from navtropy.errors import NavtropyError
from navtropy.simulation.access.events import KINDS

if TYPE_CHECKING:
    from navtropy.arrays import Ints
    from navtropy.simulation.access.scenario import AccessScenario
    from navtropy.simulation.scenario import Scenario

_INCIDENT_HELP = (
    "Such as swap@26h+30m, timed from --start; may be repeated. Faults: broken-link, swap, "
    "login-loop, wandering. Harmless: surge, night-audience, crawler. With --requests: "
    + ", ".join(KINDS)
    + "."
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
    pages: Annotated[
        int | None,
        Option(help="How many pages.  [default: 50; with --requests, 5,000 products]"),
    ] = None,
    sessions_per_day: Annotated[int, Option(help="A session has about six clicks.")] = 20_000,
    users: Annotated[
        int | None,
        Option(help="How many users may come.  [default: 50,000; with --requests, 500,000]"),
    ] = None,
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
    requests: Annotated[
        bool,
        Option("--requests", help="Log every request, with forms, errors, Back and robots."),
    ] = False,
    assets: Annotated[bool, Option("--assets", help="With --requests, log assets too.")] = False,
    script_call: Annotated[
        bool, Option("--script-call", help="With --requests, a script on each page calls home.")
    ] = False,
    median_pause: Annotated[
        str | None, Option(metavar="SPAN", help="With --requests, between clicks.  [default: 16s]")
    ] = None,
    weekend: Annotated[
        float | None,
        Option(metavar="SHARE", help="With --requests, a Saturday's traffic over a Monday's."),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Write seeded traffic for a simulated shop, with optional incidents."""
    from navtropy.config.settings import load_settings
    from navtropy.simulation import notation
    from navtropy.simulation.access.scenario import AccessScenario
    from navtropy.simulation.scenario import MONDAY, Scenario
    from navtropy.times import wall_clock

    settings, now = load_settings(config), wall_clock()
    origin = notation.start(start, now) if start else now if live else MONDAY
    common = _given(
        seed=seed,
        sessions_per_day=sessions_per_day,
        users=users,
        start=origin,
        duration=notation.duration(duration),
        site=site,
        episodes=tuple(notation.episode(text, origin) for text in incident or ()),
    )
    of_requests = _given(
        assets=assets or None,
        script_call=script_call or None,
        median_pause=None if median_pause is None else notation.duration(median_pause),
        weekend=weekend,
    )
    if of_requests and not requests:
        raise NavtropyError(f"--{next(iter(of_requests)).replace('_', '-')} needs --requests")
    scenario = (
        AccessScenario(**common, **of_requests, **_given(products=pages))
        if requests
        else Scenario(**common, **_given(pages=pages))
    )
    if any(episode.start >= scenario.end for episode in scenario.episodes):
        raise NavtropyError(f"an --incident starts after the end of --duration {duration}")
    batches = _rendered(scenario, layout, live)
    if out.startswith("kafka://"):
        from navtropy.sources.kafka.producer import produce

        records = (
            (b"u%d" % user, line)
            for users, text in batches
            for user, line in zip(users.tolist(), text.splitlines(), strict=True)
        )
        produce(out, settings.kafka, records)
    else:
        _write(out, (text for _, text in batches))


def _given(**options: object) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _rendered(
    scenario: "Scenario | AccessScenario", layout: str, live: bool
) -> Iterator[tuple["Ints", bytes]]:
    """Each batch's users, and its lines."""
    from navtropy.simulation import traffic
    from navtropy.simulation.access.render import AccessRenderer
    from navtropy.simulation.access.traffic import requests
    from navtropy.simulation.render import Renderer
    from navtropy.simulation.scenario import Scenario

    batches: Iterable[Any]
    if isinstance(scenario, Scenario):
        batches, render = traffic.traffic(scenario), getattr(Renderer(scenario), layout)
    else:
        batches, render = requests(scenario), getattr(AccessRenderer(scenario), layout)
    if live:
        batches = traffic.live(batches, threading.Event())
    for batch in batches:
        yield batch.users, render(batch)


def _write(out: str, texts: Iterable[bytes]) -> None:
    if "://" in out:
        raise NavtropyError(f"cannot write to {out}: give a file, - or kafka://HOST:PORT/TOPIC")
    with nullcontext(sys.stdout.buffer) if out == "-" else Path(out).open("wb") as file:
        for text in texts:
            file.write(gzip.compress(text, 1, mtime=0) if out.endswith(".gz") else text)
            file.flush()
