"""The report of `analyze`, for a terminal and as JSON."""

from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType
from rich.rule import Rule
from rich.text import Text

from navtropy.analysis.totals import SiteTotals
from navtropy.runtime.results import Results, Status

_SITES_SHOWN = 10


def as_json(results: Results) -> dict[str, Any]:
    status = results.status()
    if status.watch:
        from navtropy.outputs.summary import summarise

        sites: dict[str, SiteTotals] = {s: summarise(results, s) for s in status.totals.sites}
    else:
        sites = {site: status.totals.site(site) for site in status.totals.sites}
    return {
        "input": {"lines": status.lines, "clicks": status.clicks, "dropped": status.dropped},
        "sites": {
            name: site.model_dump(mode="json", by_alias=True) for name, site in sites.items()
        },
    }


def sections(results: Results) -> Iterator[RenderableType]:
    status = results.status()
    yield _input(status)
    totals = {site: status.totals.site(site) for site in status.totals.sites}
    for site in sorted(totals, key=lambda site: -totals[site].clicks)[:_SITES_SHOWN]:
        yield ""
        yield Rule(Text(site, "bold"), align="left")
        yield Text("\n".join(_sentences(totals[site])))
        if status.watch:
            from navtropy.outputs.report import alerts, groups, model

            yield alerts.section(status.watch.summary(site), status.watch.coverage(site))
            yield model.section(results.analysis(site).model)
            yield groups.section(results.analysis(site).groups)
    if len(totals) > _SITES_SHOWN:
        yield f"\nThese are the busiest of {len(totals):,} sites; --json has them all."


def _input(status: Status) -> Text:
    most_first = sorted(status.dropped.items(), key=lambda drop: -drop[1])
    drops = ", ".join(f"{records:,} {reason}" for reason, records in most_first) or "none"
    return Text(f"Read {status.lines:,} records: {status.clicks:,} clicks. Dropped: {drops}.")


def _sentences(site: SiteTotals) -> Iterator[str]:
    yield (
        f"Clicks {site.clicks:,} · sessions {site.sessions:,} · users {site.users:,}"
        f" · pages {site.pages:,}"
    )
    trail = site.typical_trail
    if site.entropy is None or trail.log2_probability is None:
        yield "Too few clicks for an entropy."
        return
    yield (
        f"Entropy is {site.entropy:.3f} bits per transition:"
        f" like choosing among {2**site.entropy:,.1f} equally likely links."
    )
    odds = 2**-trail.log2_probability
    yield f"A typical trail of {trail.length} pages has a chance of 1 in {odds:,.0f}."
    if site.user_entropy_mean is not None:
        yield f"A user's own entropy is {site.user_entropy_mean:.3f} bits on average."
