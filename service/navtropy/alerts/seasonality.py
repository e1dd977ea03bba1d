"""What is usual for each site as a whole, by hour of the week: its traffic and recent entropy."""

import math

import numpy as np

from navtropy.arrays import Record, Records
from navtropy.native.kernels import allocating_kernel, kernel

WEEK_HOURS = 168
_FADING = 0.98
"""How much of a fading sum is left after each hour that is learned."""
_BAND_DEVIATIONS = 2.5
_GROWTH = 2
"""No more than so many times the last hour's sessions are expected, since holidays come unseen."""

SEASONS = np.dtype(
    [
        ("sessions", "f4", WEEK_HOURS),  # By hour of the week, plus one; 0 if not seen yet.
        ("entropy", "f4", WEEK_HOURS),
        ("moments", "f8", 3),  # Of recent entropy.
    ]
)


@allocating_kernel
def turn_season(
    sites: Records, seasons: Records, hour: int, points: Records, learning: int
) -> None:
    """Learn the points of the hour that has ended, and set what to expect in this one.

    `learning` is the number of minutes before a site can be found silent.
    """
    sessions, moments = np.zeros(len(sites)), np.zeros((len(sites), 3))
    for point in points:
        sessions[point["site"]] += point["sessions"]
        for power in range(3):
            moments[point["site"], power] += point["full"] * np.float64(point["entropy"]) ** power
    for number in range(len(sites)):
        site, season, slot = sites[number], seasons[number], (hour - 1) % WEEK_HOURS
        if not site["known"]:
            continue
        if not (site["disturbed"] or site["born"] > (hour - 1) * 60 + 30):
            season["sessions"][slot] = sessions[number] + 1
            if moments[number, 0]:
                season["entropy"][slot] = moments[number, 1] / moments[number, 0]
                for power in range(3):
                    mean = moments[number, power] / moments[number, 0]
                    season["moments"][power] = season["moments"][power] * _FADING + mean
        site["disturbed"] = False
        ready = (hour + 1) * 60 - site["born"] > learning
        fewest = min(_fewest_sessions(season, hour), _GROWTH * sessions[number])
        site["session_rate"] = fewest / 60 if ready else 0
        _set_band(site, season, hour)


@kernel
def _fewest_sessions(season: Record, hour: int) -> float:
    sessions, fewest = season["sessions"], np.inf
    for back in (23, 24, 25, WEEK_HOURS - 1, WEEK_HOURS, WEEK_HOURS + 1):
        if sessions[(hour - back) % WEEK_HOURS]:
            fewest = min(fewest, sessions[(hour - back) % WEEK_HOURS] - 1)
    seen = sessions[(hour - 24) % WEEK_HOURS] or sessions[hour % WEEK_HOURS]
    return fewest if seen else 0.0


@kernel
def _set_band(site: Record, season: Record, hour: int) -> None:
    weight = season["moments"][0]
    if weight <= 1:
        return
    least = most = mean = season["moments"][1] / weight
    for back in (2, 23, 24, 25, WEEK_HOURS - 1, WEEK_HOURS, WEEK_HOURS + 1):
        entropy = season["entropy"][(hour - back) % WEEK_HOURS]
        if entropy:
            least, most = min(least, entropy), max(most, entropy)
    deviation = math.sqrt(max(season["moments"][2] / weight - mean**2, (mean / 100) ** 2))
    site["band"][0] = max(least - _BAND_DEVIATIONS * deviation, 0)
    site["band"][1] = most + _BAND_DEVIATIONS * deviation
