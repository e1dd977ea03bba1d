"""What happens to the shop in the demo, and the log that it writes as time passes."""

import contextlib
import threading
from collections.abc import Iterator
from pathlib import Path

from navtropy.simulation.access.render import AccessRenderer
from navtropy.simulation.access.scenario import AccessScenario
from navtropy.simulation.access.traffic import requests
from navtropy.simulation.scenario import Episode
from navtropy.simulation.traffic import live
from navtropy.times import DAY, HOUR, MINUTE, wall_clock

GOAL = "/orders/{id}/thanks"
SYNOPSIS = (
    "A newsletter tripled the shop's traffic seven hours ago, and paged nobody. Fifteen minutes "
    "ago a deploy broke its payment form. That will be mended in two minutes, and the alert ends "
    "some minutes later. Ctrl-C stops the demo."
)


def markers(now: int) -> dict[str, int]:
    """What the shop's people did, and when."""
    return {"Spring newsletter sent": now - 7 * HOUR, "Deploy payments 7.3": now - 16 * MINUTE}


def scenario(now: int) -> AccessScenario:
    """It is always the shop's busy hour, so the story runs the same at any time of day."""
    return AccessScenario(
        users=20_000,
        products=1000,
        start=now - 3 * DAY,
        duration=365 * DAY,
        peak=now % DAY,
        episodes=(
            Episode("wandering", now - 21 * HOUR, 80 * MINUTE),
            Episode("newsletter", now - 7 * HOUR, 2 * HOUR),
            Episode("post-500", now - 15 * MINUTE, 17 * MINUTE),
        ),
    )


@contextlib.contextmanager
def logged(shop: AccessScenario, path: Path) -> Iterator[None]:
    """Write the past to a file at once, and go on adding requests as they happen."""
    renderer, stop, now = AccessRenderer(shop), threading.Event(), wall_clock()
    batches = live(requests(shop), stop)

    def write_until(time: int) -> None:
        for batch in batches:
            file.write(renderer.json(batch))
            file.flush()
            if batch.times[-1] >= time:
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
