"""The chance of reaching a goal in a period. Over all time, an outage hardly moves it."""

from datetime import datetime

from scipy import sparse

from navtropy.alerts.view import AlertView
from navtropy.analysis.chain import NamedChain
from navtropy.analysis.results import Goal
from navtropy.config.model import ModelSettings
from navtropy.markov.chain.flow import departures, with_sessions_ended
from navtropy.markov.tables import OUTSIDE_STATE, Counts
from navtropy.times import HOUR, to_datetime

RECENT = HOUR


class GoalInPeriod(Goal):
    start: datetime
    end: datetime
    sessions: int
    """How many began in the period. With none there is no `chance`."""


def goals_between(
    alert_view: AlertView, site: str, goals: list[str], start: int, end: int, limit: int = 0
) -> list[GoalInPeriod]:
    if not goals:
        return []
    period = alert_view.links(site, start, end)
    links = _with_exits_on_time(period.links)
    chain = NamedChain(period.pages, links, departures(links), ModelSettings())
    sessions = int(departures(links)[OUTSIDE_STATE])

    def goal(page: str) -> Goal:
        if sessions and page in period.pages:
            return chain.goal(page, limit)
        return Goal(goal=page, chance=0 if sessions else None, clicks=None)

    start, end = alert_view.counted(start, end) or (start, end)
    times = {"start": to_datetime(start), "end": to_datetime(end)}
    return [GoalInPeriod(**dict(goal(page)), **times, sessions=sessions) for page in goals]


def recent_goals(alert_view: AlertView, site: str, settings: ModelSettings) -> list[GoalInPeriod]:
    goals = list(dict.fromkeys(settings.goals))
    return goals_between(alert_view, site, goals, alert_view.clock - RECENT, alert_view.clock)


def _with_exits_on_time(links: Counts) -> Counts:
    """Whoever came to a page in the period and did not go on is taken to have left there.

    The table's own exits are counted when sessions time out, and so belong to an earlier time.
    """
    onward = sparse.csr_array(links, copy=True)
    onward.data[onward.indices == OUTSIDE_STATE] = 0
    onward.eliminate_zeros()
    return with_sessions_ended(onward)
