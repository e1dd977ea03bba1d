"""The report of `analyze`, for a terminal and as JSON."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType

from navtropy.analysis.totals import SiteTotals
from navtropy.outputs.report.cells import Paragraph, listing, title
from navtropy.runtime.results import Results, Status

_SITES_SHOWN, _OTHER_SITES_SHOWN, _DROPS_SHOWN = 10, 5, 3
_MORE = "--full adds every alert, trails, clones and groups. --html FILE writes the dashboard."


def as_json(results: Results) -> dict[str, Any]:
    status = results.status()
    if status.alert_view:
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


def sections(results: Results, full: bool = False) -> Iterator[RenderableType]:
    """Without `full`, about two screens: the busiest site, and a line for each of the next few."""
    status = results.status()
    yield _input(status, None if full else _DROPS_SHOWN)
    totals = {site: status.totals.site(site) for site in status.totals.sites}
    sites = sorted(totals, key=lambda site: -totals[site].clicks)
    in_detail = _SITES_SHOWN if full or not status.alert_view else 1
    for site in sites[:in_detail]:
        yield title(f"Site: {site}")
        yield from map(Paragraph, _sentences(totals[site]))
        if status.alert_view:
            yield from _findings(results, site, full)
    if others := sites[in_detail:]:
        yield _other_sites(status, others)
    if status.alert_view and not full:
        yield ""
        yield Paragraph(_MORE, style="dim")


def _input(status: Status, most: int | None) -> Paragraph:
    drops = Counter(status.dropped).most_common(most)
    reasons = [f"{records:,} {reason}" for reason, records in drops]
    if rest := sum(status.dropped.values()) - sum(records for _, records in drops):
        reasons.append(f"{rest:,} for other reasons")
    read = f"Read {status.lines:,} records: {status.clicks:,} clicks."
    return Paragraph(f"{read} Dropped: {', '.join(reasons) or 'none'}.")


def _findings(results: Results, site: str, full: bool) -> Iterator[RenderableType]:
    from navtropy.outputs.report import alerts, groups, model

    alert_view, analysis = results.status().alert_view, results.analysis(site)
    assert alert_view
    summary = alert_view.summary(site)
    if summary.recent_entropy is not None:
        band = summary.recent_entropy_band
        usual = f" (usually {band[0]:.2f} to {band[1]:.2f})" if band else ""
        yield Paragraph(f"Recent entropy: {summary.recent_entropy:.2f} bits{usual}.")
    if not full:
        yield Paragraph(groups.sentence(analysis.groups))
    yield alerts.section(summary, alert_view.coverage(site), full)
    yield model.section(analysis.model, full)
    if full:
        yield groups.section(analysis.groups)


def _other_sites(status: Status, sites: list[str]) -> RenderableType:
    """Those with alerts come first."""
    alerts = status.alert_view.alerts if status.alert_view else ()
    fired = Counter(alert.site for alert in alerts if alert.severity != "info")
    rows = (
        [
            f"{status.totals.site(site).clicks:,}",
            f"{fired[site]:,}" if status.alert_view else "–",
            site,
        ]
        for site in sorted(sites, key=lambda site: -fired[site])[:_OTHER_SITES_SHOWN]
    )
    more = f" ({len(sites):,}; --json has them all)" * (len(sites) > _OTHER_SITES_SHOWN)
    return listing(f"Other sites{more}", ("Clicks", "Alerts", "Site"), rows)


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
