"""The groups section of the `analyze` report."""

from rich.console import Group, RenderableType
from rich.text import Text

from navtropy.analysis.group_results import PageGroup, UserGroupDetail
from navtropy.analysis.groups import GroupAnalysis
from navtropy.outputs.report.cells import table

_PAGES = 3


def section(analysis: GroupAnalysis) -> RenderableType:
    if not analysis.summary().user_groups:
        return Text("No clear groups of users.")
    groups = analysis.details(_PAGES)
    users = table(
        "Groups of users", "Id", "Users", "Entropy", "Set apart by (viewed by the group, by others)"
    )
    users.caption = f"Users in no group: {groups.ungrouped:,}"
    for group in groups.user_groups:
        users.add_row(*_user_cells(group))
    pages = table("Groups of pages", "Id", "Pages", "Groups", "Most viewed", "Related to the first")
    for part in groups.page_groups:
        pages.add_row(*_page_cells(part, analysis))
    users.show_lines = pages.show_lines = True
    return Group(users, pages)


def _user_cells(group: UserGroupDetail) -> list[Text]:
    marks = [f"{mark.page} ({mark.share:.0%}, {mark.others:.0%})" for mark in group.pages]
    trails = [f"Likeliest trail: {' → '.join(trail.pages)}" for trail in group.trails[:1]]
    return [
        Text(str(group.id)),
        Text(f"{group.size:,}\n{group.share:.0%}"),
        Text("" if group.entropy is None else f"{group.entropy:.2f}"),
        _lines([*marks, *trails]),
    ]


def _page_cells(group: PageGroup, analysis: GroupAnalysis) -> list[Text]:
    related = analysis.related(analysis.counts.states[group.pages[0]], _PAGES).related
    return [
        Text(str(group.id)),
        Text(f"{group.size:,}"),
        Text(", ".join(map(str, group.user_groups))),
        _lines(group.pages),
        _lines([other.page for other in related]),
    ]


def _lines(lines: list[str]) -> Text:
    return Text("\n".join("".join(filter(str.isprintable, line)) for line in lines))
