"""Convergence, the cloned model, goals, and the few pages that add the most entropy."""

from collections.abc import Iterator, Mapping

from prometheus_client.core import GaugeMetricFamily, Metric

from navtropy.analysis.model import ModelAnalysis

TOP_PAGES = 5

_GAUGES = {
    "converged": ("1 when enough transitions leave pages that pass the Hoeffding check.",),
    "covered_ratio": ("Share of transitions that leave pages which pass the Hoeffding check.",),
    "clicks_to_converge": ("Estimate of the further clicks needed to converge.",),
    "entropy_interval": ("Ends of the 95% interval of the entropy, in bits.", "bound"),
    "entropy_reduced": ("Entropy with entries and exits eliminated, in bits per click.",),
    "model_order": ("The most pages that a state of the cloned model remembers.",),
    "model_states": ("States of the cloned model: pages, (outside) and clones.",),
    "model_clones": ("States added because the pages before change the next step.",),
    "model_entropy": ("Entropy of the cloned model, in bits per transition.",),
    "model_log_loss": ("Log loss on held-out sessions, in bits per transition.", "model"),
    "goal_probability": ("Chance that a session reaches the goal page, over all time.", "goal"),
    "goal_clicks": ("Mean clicks to the goal page, in sessions that reach it.", "goal"),
    "page_entropy_ratio": (f"Share of the site's entropy, for the top {TOP_PAGES} pages.", "page"),
}


def families(models: Mapping[str, ModelAnalysis]) -> Iterator[Metric]:
    gauges = {
        name: GaugeMetricFamily(f"navtropy_{name}", text, labels=["site", *labels])
        for name, (text, *labels) in _GAUGES.items()
    }
    for site, analysis in models.items():
        for name, labels, value in _samples(analysis):
            if value is not None:
                gauges[name].add_metric([site, *labels], value)
    yield from gauges.values()


def _samples(analysis: ModelAnalysis) -> Iterator[tuple[str, list[str], float | None]]:
    convergence, model = analysis.convergence, analysis.model
    yield "converged", [], convergence.converged
    yield "covered_ratio", [], convergence.covered
    yield "clicks_to_converge", [], convergence.clicks_needed
    for bound, value in zip(("low", "high"), analysis.entropy_interval or (), strict=False):
        yield "entropy_interval", [bound], value
    yield "entropy_reduced", [], analysis.entropy_reduced
    yield "model_order", [], model.order
    yield "model_states", [], model.states
    yield "model_clones", [], model.clones
    yield "model_entropy", [], model.entropy
    yield "model_log_loss", ["cloned"], model.log_loss
    yield "model_log_loss", ["first_order"], model.first_order_log_loss
    for goal in analysis.goals(limit=0):
        yield "goal_probability", [goal.goal], goal.chance
        yield "goal_clicks", [goal.goal], goal.clicks
    for page in analysis.public_pages(TOP_PAGES):
        yield "page_entropy_ratio", [page.page], page.entropy_share
