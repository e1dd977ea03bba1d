"""The section of the `analyze` report on convergence, pages, trails, clones and goals."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.text import Text

from navtropy.analysis.model import ModelAnalysis
from navtropy.outputs.report.cells import table

_ROWS = 5


def section(analysis: ModelAnalysis) -> RenderableType:
    parts: list[RenderableType] = [Text(sentence) for sentence in _sentences(analysis)]
    pages = table(
        "Where visitors get lost", "Page", "Share of views", "Entropy", "Share of entropy"
    )
    for page in analysis.pages(_ROWS, by="entropy_share"):
        figures = f"{page.rank:.1%}", f"{page.entropy:.2f}", f"{page.entropy_share:.1%}"
        pages.add_row(Text(page.page), *figures)
    trails = table("Likeliest ways to begin", "Trail", "Probability", "Typical")
    for trail in analysis.trails(length=3, limit=_ROWS):
        typical = "yes" if trail.typical else "no"
        trails.add_row(Text(" → ".join(trail.pages)), f"{trail.probability:.2g}", typical)
    clones = table("What the pages before change", "Clone", "Visits")
    for clone in analysis.clones(_ROWS):
        clones.add_row(Text(clone.sentence), f"{clone.visits:,}")
    goals = table("Goals", "Page", "Chance in a session", "Clicks to get there")
    for goal in analysis.goals(limit=0):
        chance = "unknown" if goal.chance is None else f"{goal.chance:.1%}"
        goals.add_row(Text(goal.goal), chance, "" if goal.clicks is None else f"{goal.clicks:.1f}")
    return Group(*parts, *(part for part in (pages, trails, clones, goals) if part.rows))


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
            f"held-out loss from {model.first_order_log_loss:.3f} to {model.log_loss:.3f} bits."
        )
    elif model.log_loss is not None and analysis.settings.order > 1:
        yield "No clones: earlier pages do not clearly help to predict the next."
