"""Sessions browse the shop side by side, one action each in every round."""

import numpy as np

from navtropy.arrays import Ints, Mask, Records, joined
from navtropy.simulation.access.agents import IS_IPHONE
from navtropy.simulation.access.draws import draw, normal
from navtropy.simulation.access.events import EVENTS, FAULTS, KINDS
from navtropy.simulation.access.links import (
    BACK,
    CHOICES,
    KIND,
    LEAVE,
    LINKS,
    RELOAD,
    SWAPPED_CHOICES,
    TARGETS,
    page_name,
)
from navtropy.simulation.access.requests import LOSS, Requests, Role, rows_of
from navtropy.simulation.access.scenario import AccessScenario
from navtropy.simulation.access.server import Server
from navtropy.simulation.access.urls import SOCIAL, STORIES_SHOWN, popular, popular_in
from navtropy.simulation.shop import DEPARTMENTS
from navtropy.simulation.walk import LOYALTY
from navtropy.times import HOUR, MINUTE, SECOND

LONGEST_PAUSE = 25 * MINUTE
EDITION = 3 * HOUR
"""How long the front page's stories stay, while they change."""
TIME_OUTS = 0.0002
"""The share of page loads that fail for no lasting reason."""
RETRY, GIVE_UP = 0.35, 0.45
"""What visitors do when a link fails. The rest choose again from the same page."""
IMPATIENCE = 0.1
"""Those who come from where many bounce also leave later pages: this part of that share."""
_HISTORY = 64
_NO_LINK = -1

_BROKEN = {
    kind: np.array(
        [
            (page_name(link.source), page_name(link.target))
            == (EVENTS[kind].page, EVENTS[kind].target)
            for link in LINKS
        ]
    )
    for kind in FAULTS
}
_SLOWNESS = np.ones(len(KIND))
_SLOWNESS[[KIND["/checkout"], KIND["/checkout/payment"], KIND["story"]]] = 2.5


class Browsing:
    """A session's history is a ring of the pages that Back leads to, above its own referrer."""

    def __init__(self, scenario: AccessScenario, arrivals: Records) -> None:
        self._scenario, self._urls, self._server = scenario, scenario.urls, Server(scenario)
        self._sessions, count = arrivals.copy(), len(arrivals)
        self._pages = np.zeros((count, _HISTORY), np.int64)
        self._kinds = np.zeros((count, _HISTORY), np.int64)
        self._depth = np.zeros(count, np.int64)
        self._pages[:, 0] = arrivals["referrer"]
        self._retry = np.full(count, _NO_LINK)
        self._lost = np.zeros((len(KINDS), count), np.bool_)
        self._losses = [np.zeros(0, LOSS)]
        self._step = 0

    def requests(self) -> Requests:
        """Of whole sessions, in no particular order."""
        rows = np.arange(len(self._sessions))
        self._open(rows, self._sessions["kind"], Role.LANDING)
        while len(rows):
            self._step += 1
            rows = self._act(rows)
        return Requests(self._server.log(), joined(self._losses))

    def _act(self, rows: Ints) -> Ints:
        """Wait, then take a link, go back, reload or leave. Returns the sessions that go on."""
        links = self._choose(rows)
        targets = TARGETS[links]
        leaves = (targets == KIND[LEAVE]) | ((targets == KIND[BACK]) & (self._depth[rows] == 1))
        bounce = self._sessions["bounce"][rows] * (1 if self._step == 1 else IMPATIENCE)
        leaves |= draw(self._sessions["key"][rows], "bounce", self._step) < bounce
        rows, links, targets = rows[~leaves], links[~leaves], targets[~leaves]

        self._depth[rows[targets == KIND[BACK]]] -= 1
        again = rows[targets == KIND[RELOAD]]
        pages, referrers = self._page(again), self._page(again, back=1)
        self._server.show(self._sessions[again], pages, referrers, Role.RELOAD, self._step)

        failed = self._fail(rows, links)
        opens = ~failed & (targets < KIND[BACK])
        self._server.submit(self._sessions[rows[opens]], links[opens], self._page(rows[opens]))
        self._open(rows[opens], targets[opens], Role.LINK)

        reactions = draw(self._sessions["key"][rows], "reaction", self._step)
        self._retry[rows] = np.where(failed & (reactions < RETRY), links, _NO_LINK)
        return np.asarray(rows[~(failed & (reactions > 1 - GIVE_UP))])

    def _choose(self, rows: Ints) -> Ints:
        who, retry = self._sessions[rows], self._retry[rows]
        kinds = self._kinds[rows, self._depth[rows] % _HISTORY]
        medians = np.where(retry == _NO_LINK, self._scenario.median_pause * _SLOWNESS[kinds], 0)
        pauses = medians * np.exp(0.9 * normal(who["key"], "pause", self._step))
        times = who["time"] + np.clip(pauses, 2 * SECOND, LONGEST_PAUSE).astype(np.int64)
        self._sessions["time"][rows] = times

        kinds[who["wanders"]] = KIND["random"]
        rolls = (100 * draw(who["key"], "link", self._step)).astype(np.int64)
        swapped = self._scenario.during("swap", times)
        links = np.where(swapped, SWAPPED_CHOICES[kinds, rolls], CHOICES[kinds, rolls])
        return np.where(retry == _NO_LINK, links, retry)

    def _fail(self, rows: Ints, links: Ints) -> Mask:
        who, failed = self._sessions[rows], np.zeros(len(rows), np.bool_)
        for kind in dict.fromkeys(e.kind for e in self._scenario.episodes if e.kind in FAULTS):
            meets = _BROKEN[kind][links] & self._scenario.during(kind, who["time"]) & ~failed
            if kind == "dead-button-iphone":
                meets &= IS_IPHONE[who["agent"]]
            elif kind == "dead-button-release":
                meets &= who["new_release"]
            self._server.fail(kind, who[meets], links[meets], self._page(rows[meets]))
            lost = self._lost[KINDS.index(kind)]
            times = who["time"][meets & ~lost[rows]]
            self._losses.append(rows_of(LOSS, times, kind=KINDS.index(kind)))
            lost[rows[meets]] = True
            failed |= meets
        return failed

    def _open(self, rows: Ints, kinds: Ints, role: Role) -> None:
        who, referrers = self._sessions[rows], self._page(rows)
        pages = self._pick(who, kinds, referrers)
        renamed = (pages == self._urls["/cart"]) & self._scenario.during("rename", who["time"])
        pages[renamed] = self._urls["/basket"]
        if role == Role.LANDING:
            self._server.redirect(who[renamed], "/cart", referrers[renamed])
            pages = np.where(who["page"] > 0, who["page"], pages) + who["tag"]
        unlucky = draw(who["key"], "time-out", self._step) < TIME_OUTS
        self._server.time_out(who[unlucky], pages[unlucky], referrers[unlucky])
        who["time"][unlucky] += 3 * SECOND
        self._sessions["time"][rows] = who["time"]
        self._server.show(who, pages, referrers, role, self._step)
        self._depth[rows] += 1
        top = self._depth[rows] % _HISTORY
        self._pages[rows, top], self._kinds[rows, top] = pages, kinds

    def _pick(self, who: Records, kinds: Ints, sources: Ints) -> Ints:
        """A page of each of these kinds."""
        urls, draws = self._urls, draw(who["key"], "page", self._step)
        loyal = draw(who["key"], "loyalty", self._step) < LOYALTY
        strays = DEPARTMENTS * draw(who["key"], "department", self._step)
        departments = np.where(loyal, who["user"] % DEPARTMENTS, strays.astype(np.int64))
        pages = np.zeros(len(kinds), np.int64)
        for name, kind in KIND.items():
            if not len(rows := np.flatnonzero(kinds == kind)):
                continue
            match name:
                case "search":
                    pages[rows] = popular(urls.searches, draws[rows])
                case "collection":
                    pages[rows] = popular_in(departments[rows], urls.collections, draws[rows])
                case "product" | "searched":
                    pages[rows] = popular_in(departments[rows], urls.products, draws[rows])
                case "listed":
                    pages[rows] = urls.listed_product(sources[rows], draws[rows])
                case "related":
                    pages[rows] = urls.related_product(sources[rows], draws[rows])
                case "story":
                    places = popular(range(STORIES_SHOWN), draws[rows])
                    places += STORIES_SHOWN * self._edition(who["time"][rows])
                    pages[rows] = urls.stories.start + places % len(urls.stories)
                    shared = rows[sources[rows] == urls[SOCIAL]]
                    pages[shared] = popular(urls.stories[::-1], draws[shared])
                case "random":
                    listed = urls.products.stop - urls.collections.start
                    pages[rows] = urls.collections.start + listed * draws[rows]
                case _:
                    pages[rows] = urls[name if name[0] == "/" else page_name(name)]
        return pages

    def _edition(self, times: Ints) -> Ints:
        """How often the front page's stories have changed."""
        editions = np.zeros(len(times), np.int64)
        for episode in self._scenario.episodes:
            if episode.kind == "stories":
                editions += -(-np.clip(times - episode.start, 0, episode.duration) // EDITION)
        return editions

    def _page(self, rows: Ints, back: int = 0) -> Ints:
        return np.asarray(self._pages[rows, (self._depth[rows] - back) % _HISTORY])
