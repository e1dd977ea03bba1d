"""The requests that a browser makes for a page, a form or a failure, and the shop's answers."""

from typing import Any

import numpy as np

from navtropy.arrays import Ints, Records, joined
from navtropy.simulation.access.draws import draw
from navtropy.simulation.access.events import EVENTS
from navtropy.simulation.access.links import LINKS
from navtropy.simulation.access.requests import REQUEST, Role, rows_of
from navtropy.simulation.access.scenario import AccessScenario
from navtropy.simulation.access.urls import ASSETS
from navtropy.times import SECOND

ROUND_TRIP = SECOND // 8
MOST_REDIRECTS = 20
"""Where a browser gives up."""


class Server:
    """Each method takes the sessions that act, and logs their requests at the sessions' times."""

    def __init__(self, scenario: AccessScenario) -> None:
        self._scenario, self._urls = scenario, scenario.urls
        self._forms = np.array([self._urls[link.form] if link.form else 0 for link in LINKS])
        self._log = [np.zeros(0, REQUEST)]

    def log(self) -> Records:
        return joined(self._log)

    def show(self, who: Records, pages: Ints, referrers: Ints, role: Role, step: int) -> None:
        """A page, and all that it loads."""
        self._note(who, ROUND_TRIP, role, pages, referrers)
        delays = 2 * ROUND_TRIP + (SECOND * draw(who["key"], "script", step)).astype(np.int64)
        if self._scenario.script_call:
            self._note(who, delays, Role.SCRIPT, self._urls["/cart/count"], pages)
        if (new := self._scenario.during("new-script", who["time"])).any():
            call = self._urls["/session/refresh"]
            self._note(who[new], delays[new], Role.SCRIPT, call, pages[new])
        if self._scenario.assets:
            for asset in ASSETS if role == Role.LANDING else ():
                self._note(who, 2 * ROUND_TRIP, Role.ASSET, self._urls[asset], pages)
            places = self._urls.path_of(pages) - self._urls.products.start
            shown, images = places >= 0, self._urls.images.start + places
            self._note(who[shown], 2 * ROUND_TRIP, Role.ASSET, images[shown], pages[shown])

    def submit(self, who: Records, links: Ints, referrers: Ints) -> None:
        """The posts of those links that are forms."""
        forms = self._forms[links]
        rows = np.flatnonzero(forms)
        self._note(who[rows], 0, Role.POST, forms[rows], referrers[rows], status=303, post=True)

    def redirect(self, who: Records, path: str, referrers: Ints) -> None:
        self._note(who, 0, Role.REDIRECT, self._urls[path], referrers, status=301)

    def time_out(self, who: Records, pages: Ints, referrers: Ints) -> None:
        """A failure that a reload puts right, as every site has now and then."""
        self._note(who, 0, Role.ERROR, pages, referrers, status=502)

    def fail(self, kind: str, who: Records, links: Ints, referrers: Ints) -> None:
        """What a fault leaves in the log. A dead button leaves nothing."""
        event = EVENTS[kind]
        if event.path is None:
            return
        url = self._urls[event.path]
        if event.status != 302:
            posts = self._forms[links] > 0
            self._note(who, 0, Role.ERROR, url, referrers, status=event.status, post=posts)
            return
        for hop in range(MOST_REDIRECTS):
            place = self._urls["/login"] if hop % 2 else url
            self._note(who, hop * ROUND_TRIP, Role.REDIRECT, place, referrers, status=302)

    def _note(
        self, who: Records, delays: Any, role: Role, urls: Any, referrers: Ints, **more: Any
    ) -> None:
        columns: dict[str, Any] = {name: who[name] for name in ("user", "agent", "new_release")}
        columns |= {"number": 1_000_000 + who["key"] % 9_000_000, "status": 200, **more}
        times = who["time"] + delays
        self._log.append(
            rows_of(REQUEST, times, role=role, url=urls, referrer=referrers, **columns)
        )
