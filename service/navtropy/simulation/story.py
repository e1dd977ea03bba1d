"""What happens to the shop in the demo, and the log that it writes as time passes."""

import contextlib
import threading
from collections.abc import Iterator
from pathlib import Path

from navtropy.simulation.render import Renderer
from navtropy.simulation.scenario import Episode, Scenario
from navtropy.simulation.traffic import live, traffic
from navtropy.times import DAY, HOUR, MINUTE, wall_clock

GOAL = "/checkout/done"
SYNOPSIS = (
    "A deploy broke the shop's checkout link a quarter of an hour ago. It will be mended in two "
    "minutes, and the alert ends some minutes after that. Ctrl-C stops the demo."
)


def scenario(now: int) -> Scenario:
    """It is always the shop's busy hour, so the story runs the same at any time of day."""
    return Scenario(
        sessions_per_day=40_000,
        users=20_000,
        start=now - 3 * DAY,
        duration=365 * DAY,
        peak=now % DAY,
        episodes=(
            Episode("wandering", now - 17 * HOUR, 80 * MINUTE),
            Episode("broken-link", now - 15 * MINUTE, 17 * MINUTE),
        ),
    )


@contextlib.contextmanager
def logged(shop: Scenario, path: Path) -> Iterator[None]:
    """Write the past to a file at once, and go on adding clicks as they happen."""
    renderer, stop, now = Renderer(shop), threading.Event(), wall_clock()
    batches = live(traffic(shop), stop)

    def write_until(time: int) -> None:
        for clicks in batches:
            file.write(renderer.json(clicks))
            file.flush()
            if clicks.times[-1] >= time:
                return

    with path.open("wb") as file:
        write_until(now - MINUTE)
        writer = threading.Thread(target=write_until, args=(shop.end,), name="shop")
        writer.start()
        try:
            yield
        finally:
            stop.set()
            writer.join()
