"""What `navtropy check` prints. Text from the file is never taken as markup."""

from collections.abc import Iterable, Iterator

import orjson
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from navtropy.clicks.drops import FAULTS, MEANINGS
from navtropy.clicks.survey import MOST_PAGES, FileSurvey
from navtropy.runtime.dry_run import Followed
from navtropy.times import to_datetime

_TOP = 10
_MOST_LEARNED = 30


def render(
    name: str, survey: FileSurvey, followed: Followed | None, container: str | None
) -> RenderableType:
    return Group(*_sections(name, survey, followed, container))


def _sections(
    name: str, survey: FileSurvey, followed: Followed | None, container: str | None
) -> Iterator[RenderableType]:
    lines = survey.clicks + survey.dropped.total()
    sites = {site for site, _ in survey.pages}
    more = " or more" * (len(survey.pages) >= MOST_PAGES)
    summary = [
        ("Format", container or "; ".join(name for name, _ in survey.formats.most_common())),
        ("Records", f"{lines:,}"),
        ("Clicks", f"{survey.clicks:,}"),
        ("Pages", f"{len(survey.pages):,}{more}"),
        ("Sites", f"{len(sites):,}{more}"),
    ]
    if followed and followed.inferred:
        summary.insert(3, ("Returns", f"{followed.inferred:,} inferred from Referers"))
    if survey.first is not None and survey.last is not None:
        first, last = to_datetime(survey.first), to_datetime(survey.last)
        summary.append(("Period", f"{first:%Y-%m-%d %H:%M:%S} to {last:%Y-%m-%d %H:%M:%S} UTC"))
    yield from _section(name, summary)
    yield from _section("Fields of one record", survey.fields.items())
    yield from _section("That record as a click", survey.click.items())

    meanings = {drop.reason: meaning for drop, meaning in MEANINGS.items()}
    drops = []
    for reason, count in survey.dropped.most_common():
        samples = [] if reason in FAULTS else survey.samples.get(reason, [])
        why = "\n  ".join([meanings.get(reason, reason.replace("_", " ")), *samples])
        drops.append((f"{count:,}", f"{count / lines:.1%}", reason, why))
    yield from _section("Dropped", drops, numbers=2)
    refused = [(r, line) for r, some in survey.samples.items() if r in FAULTS for line in some]
    yield from _section("Refused lines", refused)

    if followed:
        learned = [(*[site] * (len(sites) > 1), *rest) for site, *rest in followed.learned]
        more_paths = f", of {len(learned):,}" * (len(learned) > _MOST_LEARNED)
        title = f"Learned to be no pages{more_paths} (input.keep_paths overrides this)"
        yield from _section(title, learned[:_MOST_LEARNED])
        yield from _section("What this log cannot show", [(text,) for text in followed.limits])

    top = [
        (f"{count:,}", f"{count / survey.clicks:.1%}", *[site] * (len(sites) > 1), page)
        for (site, page), count in survey.pages.most_common(_TOP)
    ]
    yield from _section("Top pages", top, numbers=2)

    if rules := survey.suggested_rules():
        yield Text("Many pages are clicked only once or twice. To merge them:", style="bold")
        for match, page, merged in rules:
            yield Text(f"\n[[input.rules]]  # {merged:,} pages")
            yield Text(f"match = {orjson.dumps(match).decode()}")
            yield Text(f"page = {orjson.dumps(page).decode()}")


def _section(
    title: str, rows: Iterable[tuple[str, ...]], numbers: int = 0
) -> Iterator[RenderableType]:
    if cells := [[Text(cell) for cell in row] for row in rows]:
        columns = (
            Column(justify="right" if n < numbers else "left", overflow="fold")
            for n in range(len(cells[0]))
        )
        table = Table.grid(*columns, padding=(0, 2))
        for row in cells:
            table.add_row(*row)
        yield Text(title, style="bold")
        yield Padding(table, (0, 0, 1, 2), expand=False)
