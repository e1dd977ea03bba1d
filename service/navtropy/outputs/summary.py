"""A site's summary, the same in `analyze --json` and in the API."""

from navtropy.alerts.models import AlertSummary, MainLink
from navtropy.analysis.group_results import GroupSummary
from navtropy.analysis.results import ModelSummary
from navtropy.analysis.totals import SiteTotals
from navtropy.outputs.goals import GoalInPeriod, recent_goals
from navtropy.runtime.results import Results

COVERED_LINKS = 50


class SiteSummary(GroupSummary, AlertSummary, ModelSummary, SiteTotals):
    recent_goals: list[GoalInPeriod]
    """The configured goals in the last hour."""
    coverage: list[MainLink]
    """The most followed links, and how soon a break of each would be noticed."""


def summarise(results: Results, site: str) -> SiteSummary:
    analysis, status = results.analysis(site), results.status()
    assert status.alert_view
    return SiteSummary(
        **dict(status.totals.site(site)),
        **dict(analysis.model.summary()),
        **dict(status.alert_view.summary(site)),
        **dict(analysis.groups.summary()),
        coverage=status.alert_view.coverage(site, COVERED_LINKS),
        recent_goals=recent_goals(status.alert_view, site, analysis.model.settings),
    )
