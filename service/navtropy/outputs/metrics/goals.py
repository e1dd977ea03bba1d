"""Goals in the last hour."""

from collections.abc import Iterator, Mapping

from prometheus_client.core import GaugeMetricFamily, Metric

from navtropy.alerts.view import AlertView
from navtropy.analysis.model import ModelAnalysis
from navtropy.outputs.goals import recent_goals


def families(alert_view: AlertView, models: Mapping[str, ModelAnalysis]) -> Iterator[Metric]:
    chance = GaugeMetricFamily(
        "navtropy_goal_recent_probability",
        "Chance that a session reaches the goal page, in the last hour of event time.",
        labels=["site", "goal"],
    )
    for site, model in models.items():
        for goal in recent_goals(alert_view, site, model.settings):
            if goal.chance is not None:
                chance.add_metric([site, goal.goal], goal.chance)
    yield chance
