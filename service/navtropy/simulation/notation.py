"""Durations, start times and episodes as they are typed on a command line."""

import re
from datetime import UTC, datetime

from navtropy.errors import NavtropyError
from navtropy.simulation.scenario import Episode
from navtropy.times import DAY, HOUR, MINUTE, SECOND, from_datetime

_UNITS = {"s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
_TERM = r"(\d{1,9}(?:\.\d+)?)([smhdw])"
LONGEST = 3650 * DAY


def duration(text: str) -> int:
    """`90m`, `1.5h` or `2d6h`."""
    length = sum(round(float(number) * _UNITS[unit]) for number, unit in re.findall(_TERM, text))
    if not re.fullmatch(f"(?:{_TERM})+", text) or length > LONGEST:
        raise NavtropyError(f"{text!r} is not a duration such as 90m or 2d6h, of up to ten years")
    return length


def start(text: str, now: int) -> int:
    """`now`, `now-3d`, or an ISO 8601 time, which is in UTC unless it says otherwise."""
    if text == "now" or text.startswith("now-"):
        return now - duration(text.removeprefix("now").removeprefix("-") or "0s")
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise NavtropyError(f"{text!r} is not a time such as 2026-03-01T09:00 or now-3d") from None
    return from_datetime(moment if moment.tzinfo else moment.replace(tzinfo=UTC))


def episode(text: str, origin: int) -> Episode:
    """`swap@26h+30m` starts 26 hours after `origin` and lasts 30 minutes."""
    if not (match := re.fullmatch(r"(.+)@(.+)\+(.+)", text)):
        raise NavtropyError(f"{text!r} is not KIND@START+DURATION, such as swap@26h+30m")
    return Episode(match[1], origin + duration(match[2]), duration(match[3]))
