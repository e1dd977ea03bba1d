"""Clicks, transitions and users gained columns, which start as zeros."""

from navtropy.arrays import converted
from navtropy.clicks.batch import CLICK
from navtropy.counts.transitions import TRANSITION
from navtropy.sessions.counting import USER
from navtropy.state.part import Part, Parts

_FIRST_VIEW = 2  # A flag of format 1, whose bit now has another meaning.


def widen(parts: Parts) -> Parts:
    for name, part in parts.items():
        if name == "reader/held":
            part.arrays["held"] = converted(part.arrays["held"], CLICK)
        elif name.startswith("sessionizer/users/"):
            part.arrays["users"] = converted(part.arrays["users"], USER)
        elif name.startswith("summaries/"):
            widen_message(part)
    return parts


def widen_message(part: Part) -> Part:
    arrays = part.arrays
    if "sample users" in arrays:
        arrays["sample users"] = converted(arrays["sample users"], USER)
    elif "rows" in arrays and "page" in (arrays["rows"].dtype.names or ()):
        arrays["rows"] = converted(arrays["rows"], CLICK)
    elif "rows" in arrays:
        arrays["rows"]["flags"] &= 0xFFFF ^ _FIRST_VIEW
        arrays["rows"] = converted(arrays["rows"], TRANSITION)
    return part
