"""The groups section of the `analyze` report."""

from collections.abc import Iterator

from rich.console import Group, RenderableType

from navtropy.analysis.groups import GroupAnalysis
from navtropy.outputs.report.cells import Paragraph, listing

_PAGES = 3


def sentence(analysis: GroupAnalysis) -> str:
    if not (groups := analysis.summary().user_groups):
        return "No clear groups of users."
    largest = groups[0]
    who = f" and views {largest.pages[0].page}" if largest.pages else ""
    return f"Users fall into {len(groups):,} groups. The largest has {largest.share:.0%}{who}."


def section(analysis: GroupAnalysis) -> RenderableType:
    if not analysis.summary().user_groups:
        return Paragraph(sentence(analysis))
    return Group(*_parts(analysis))


def _parts(analysis: GroupAnalysis) -> Iterator[RenderableType]:
    groups, users, pages = analysis.details(_PAGES), [], []
    for group in groups.user_groups:
        marks = [f"{mark.page} ({mark.share:.0%}, {mark.others:.0%})" for mark in group.pages]
        entropy = "" if group.entropy is None else f"{group.entropy:.2f}"
        users.append([f"#{group.id}", f"{group.size:,}", entropy, ", ".join(marks)])
        for trail in group.trails[:1]:
            users.append(["", "", "", f"Likeliest trail, estimated: {' → '.join(trail.pages)}"])
    headers = "Group", "Users", "Entropy", "Set apart by (viewed by the group, by others)"
    yield listing(f"Groups of users ({groups.ungrouped:,} are in none)", headers, users)
    for part in groups.page_groups:
        frequenters = " ".join(f"#{id}" for id in part.user_groups)
        pages.append([f"{part.size:,}", frequenters, ", ".join(part.pages)])
        if related := analysis.related(analysis.counts.states[part.pages[0]], _PAGES).related:
            names = ", ".join(other.page for other in related)
            pages.append(["", "", f"Related to the first: {names}"])
    yield listing("Groups of pages", ("Pages", "User groups", "Most viewed"), pages)
