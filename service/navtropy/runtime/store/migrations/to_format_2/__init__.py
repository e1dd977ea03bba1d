"""From format 1 to format 2."""

from navtropy.runtime.store.migrations.to_format_2 import (
    alerting,
    clocks,
    layout,
    navigation,
    on_call,
    records,
)
from navtropy.state.part import Part, Parts


def checkpoint(parts: Parts) -> Parts:
    """After the first step a stage's parts have the same names in every kind of checkpoint."""
    for step in (
        layout.by_stage,
        records.widen,
        clocks.restart,
        navigation.start_empty,
        alerting.replace_detector,
        on_call.add,
    ):
        parts = step(parts)
    return parts


def message(part: Part) -> Part:
    """An envelope, a summary of users, or a spooled batch."""
    return records.widen_message(navigation.message(layout.message(part)))
