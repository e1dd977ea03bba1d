"""The look that the report's tables share."""

from rich.table import Column, Table


def table(title: str, *headers: str) -> Table:
    """Long cells fold, since a page cut short cannot be looked up. Pass users' text as `Text`."""
    columns = [Column(header, overflow="fold") for header in headers]
    return Table(*columns, title=title, title_justify="left")
