"""What the tests need to know about each site as a whole."""

import numpy as np

from navtropy.detect.crowds import CROWD
from navtropy.detect.series import WAITS

SITE = np.dtype(
    [
        ("key", "u8"),  # That of its (outside).
        ("born", "i8"),  # The time of its first trial, or 0.
        ("ready", "i8"),  # From when it is tested.
        ("last_trial", "i8"),
        ("threshold", "f8"),  # The score that alarms, or 0 until the first hour has ended.
        ("trials", "f8"),  # The measure of time for failed requests.
        ("week_trials", "f8"),
        ("moves", "f8"),  # Arrivals from another page: the measure of time for crowds.
        ("day_moves", "f8"),
        ("hour_moves", "f8"),
        ("usual_pace", "f8"),  # Moves in a microsecond, at this time of day.
        ("wait", "i8"),  # For a page that has none of its own.
        ("rare_surprisal", "f8"),  # Where rare moves begin, or 0 until that is known.
        ("landings", CROWD),
        ("rare_moves", "i8"),
        ("rare_pages", "u8", 8),  # Where the latest of them led.
        ("moves_by_hour", "f4", 24),
        ("waits", "f4", WAITS),
    ],
    align=True,
)
