"""The stream of requests of a scenario."""

from collections.abc import Iterator

from navtropy.arrays import joined
from navtropy.simulation.access.arrivals import arrivals
from navtropy.simulation.access.browsing import Browsing
from navtropy.simulation.access.requests import Requests
from navtropy.simulation.access.robots import robots
from navtropy.simulation.access.scenario import AccessScenario
from navtropy.times import DAY

SESSIONS_PER_BATCH = 25_000


def requests(scenario: AccessScenario, since: int | None = None) -> Iterator[Requests]:
    """Requests in time order, in batches of bounded size.

    With `since`, only the end of the same log, without the cost of what comes long before.
    """
    stride = min(DAY, DAY * SESSIONS_PER_BATCH // scenario.sessions_per_day)
    since = scenario.start if since is None else since
    unfinished = Requests()
    for batch, start in enumerate(range(scenario.start, scenario.end, stride)):
        end = start + stride
        if end + DAY <= since:  # No session lasts a day.
            continue
        people = Browsing(scenario, joined(list(arrivals(scenario, batch, start, end)))).requests()
        others = map(Requests, robots(scenario, batch, start, end))
        everyone = Requests.merged([unfinished, people, *others])
        ready, unfinished = everyone.split(min(end, scenario.end))
        ready = ready.split(since)[1]
        if len(ready) or len(ready.losses):
            yield ready
