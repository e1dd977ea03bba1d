"""The section of the `analyze` report on pages, trails, clones, goals and convergence."""

from collections.abc import Iterator

from rich.console import Group, RenderableType

from navtropy.analysis.model import ModelAnalysis
from navtropy.outputs.report.cells import Paragraph, listing

_FEW, _MANY = 3, 10


def section(analysis: ModelAnalysis, full: bool = True) -> RenderableType:
    rows = _MANY if full else _FEW
    parts = [_goals(analysis), _scattering_pages(analysis, rows), _openings(analysis, rows)]
    if full:
        parts += [_trails(analysis), _clones(analysis), "", *map(Paragraph, _sentences(analysis))]
    return Group(*parts)


def _goals(analysis: ModelAnalysis) -> RenderableType:
    rows = (
        [
            "unknown" if goal.chance is None else f"{goal.chance:.1%}",
            "" if goal.clicks is None else f"{goal.clicks:.1f}",
            goal.goal,
        ]
        for goal in analysis.goals(limit=0)
    )
    return listing("Goals", ("Chance in a session", "Clicks to get there", "Page"), rows)


def _scattering_pages(analysis: ModelAnalysis, limit: int) -> RenderableType:
    rows = (
        [f"{page.rank:.1%}", f"{page.entropy:.2f}", f"{page.entropy_share:.1%}", page.page]
        for page in analysis.pages(limit, by="entropy_share")
    )
    return listing("Where visitors get lost", ("Rank", "Bits", "Of entropy", "Page"), rows)


def _openings(analysis: ModelAnalysis, limit: int) -> RenderableType:
    found = analysis.openings(limit=limit)
    rows = (
        [f"{each.sessions:,}", f"{each.sessions / found.sessions:.1%}", " → ".join(each.pages)]
        for each in found.openings
    )
    return listing("How sessions began", ("Sessions", "Share", "First pages"), rows)


def _trails(analysis: ModelAnalysis) -> RenderableType:
    rows = (
        [f"{trail.probability:.2g}", "yes" if trail.typical else "no", " → ".join(trail.pages)]
        for trail in analysis.trails(limit=_FEW)
    )
    name = "Likeliest trails, estimated from single links"
    return listing(name, ("Probability", "Typical", "Trail"), rows)


def _clones(analysis: ModelAnalysis) -> RenderableType:
    rows = ([f"{clone.visits:,}", clone.sentence] for clone in analysis.clones(_MANY))
    return listing("Where the way in matters", ("Visits", "Difference"), rows)


def _sentences(analysis: ModelAnalysis) -> Iterator[str]:
    if interval := analysis.entropy_interval:
        yield f"The true entropy lies between {interval[0]:.3f} and {interval[1]:.3f} bits (95%)."
    convergence, model = analysis.convergence, analysis.model
    if convergence.covered is not None:
        share = f"{convergence.covered:.0%} of transitions leave well-measured pages"
        if convergence.converged:
            yield f"Converged: {share}."
        else:
            yield f"Not converged: {share}; about {convergence.clicks_needed:,} more clicks needed."
    if model.clones:
        yield (
            f"Remembering up to {model.order} pages adds {model.clones:,} clones and lowers the "
            f"held-out loss from {model.first_order_log_loss:.3f} to {model.log_loss:.3f} bits. "
            f"Both have a standard error of at least {model.log_loss_error:.3f}."
        )
    elif model.log_loss is not None and analysis.settings.order > 1:
        yield "No clones: earlier pages do not clearly help to predict the next."
