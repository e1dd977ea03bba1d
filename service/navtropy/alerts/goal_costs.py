"""What an alert costs in goals: its lost visitors, by their chance of a goal had they gone on."""

from collections.abc import Callable, Sequence

import numpy as np

from navtropy.alerts.models import Alert
from navtropy.alerts.mutes import matches
from navtropy.arrays import Floats
from navtropy.clicks.batch import OUTSIDE
from navtropy.markov.chain.flow import arrivals, probabilities, with_sessions_ended
from navtropy.markov.chain.goals import reach
from navtropy.markov.tables import OUTSIDE_STATE, Counts

SiteLinks = Callable[[str], tuple[list[str], Counts] | None]
"""A site's pages and its links over all time, or None if it is no longer counted."""


def destination(alert: Alert) -> str:
    """Where its lost visitors were going. `(outside)` stands for a whole session."""
    if not alert.evidence:
        return alert.page or OUTSIDE
    link = alert.evidence[0]
    return link.source if link.target == OUTSIDE else link.target


class SiteWorth:
    """The goals that a visitor reaches from each page of one site, on average."""

    def __init__(self, pages: list[str], links: Counts, goals: Sequence[str]) -> None:
        self._pages, self._views = pages, arrivals(links)
        self._worth: Floats = np.zeros(len(pages))
        transitions = probabilities(with_sessions_ended(links))
        for goal in set(goals) & set(pages[OUTSIDE_STATE + 1 :]):
            if found := reach(transitions, pages.index(goal)):
                self._worth += found.chances

    def of(self, place: str) -> float:
        """A family is worth the mean of its pages, by their views."""
        if place in self._pages:
            return float(self._worth[self._pages.index(place)])
        members = [state for state, page in enumerate(self._pages) if matches(page, place)]
        views = self._views[members]
        return float(self._worth[members] @ views / max(views.sum(), 1))
