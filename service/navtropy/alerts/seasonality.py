"""What is usual for each site as a whole: its traffic, its recent entropy and their noise."""

import math

import numpy as np

from navtropy.alerts.baseline import LAG
from navtropy.alerts.site_drift import LESS, MORE
from navtropy.arrays import Floats, Mask, Records
from navtropy.native.kernels import allocating_kernel, kernel

WEEK_HOURS = 168
SLOW, FAST = 0.98, 0.6
"""How much of a fading sum is left after each hour that is learned."""
PRIOR_DISPERSION, PRIOR_WEIGHT = 25.0, 3.0
MIN_DISPERSION = 2.0
BAND_DEVIATIONS = 2.5

HABIT = np.dtype(
    [
        ("sessions", "f4", WEEK_HOURS),  # By hour of the week, plus one; 0 if not seen yet.
        ("entropy", "f4", WEEK_HOURS),
        ("moments", "f8", 3),  # Of recent entropy.
        ("scatter", "f8"),  # Of mean surprisal between the quarters of an hour,
        ("freedom", "f8"),  # and its degrees of freedom.
        ("scored", "f8"),  # Over the last few hours that were learned.
        ("surprisal", "f8"),
    ]
)


@allocating_kernel
def learn_habits(habits: Records, hour: int, points: Records, learning: Mask) -> None:
    """Learn one hour, for the sites that are `learning`."""
    sessions, moments = np.zeros(len(learning)), np.zeros((len(learning), 3))
    scored, bits = np.zeros((len(learning), 4)), np.zeros((len(learning), 4))
    for point in points:
        site, quarter = point["site"], (point["minute"] - 1) % 60 // 15
        sessions[site] += point["sessions"]
        scored[site, quarter] += point["scored"]
        bits[site, quarter] += point["surprisal"]
        for power in range(3):
            moments[site, power] += point["full"] * np.float64(point["entropy"]) ** power
    for site in range(len(learning)):
        if not learning[site]:
            continue
        habit = habits[site]
        habit["sessions"][hour % WEEK_HOURS] = sessions[site] + 1
        if moments[site, 0]:
            habit["entropy"][hour % WEEK_HOURS] = moments[site, 1] / moments[site, 0]
            for power in range(3):
                mean = moments[site, power] / moments[site, 0]
                habit["moments"][power] = habit["moments"][power] * SLOW + mean
        all_scored = all_bits = squares = quarters = 0.0
        for quarter in range(4):
            if scored[site, quarter]:
                all_scored += scored[site, quarter]
                all_bits += bits[site, quarter]
                squares += bits[site, quarter] ** 2 / scored[site, quarter]
                quarters += 1
        if quarters:
            habit["scatter"] = habit["scatter"] * SLOW + squares - all_bits**2 / all_scored
            habit["freedom"] = habit["freedom"] * SLOW + quarters - 1
            habit["scored"] = habit["scored"] * FAST + all_scored
            habit["surprisal"] = habit["surprisal"] * FAST + all_bits


@kernel
def expect(
    sites: Records, habits: Records, hour: int, learn_minutes: int, low: Floats, high: Floats
) -> None:
    """Set what each site should do in this hour, given the range of its surprisal on other days."""
    for number in range(len(low)):
        site, habit = sites[number], habits[number]
        if not site["known"]:
            continue
        site["trusted_from"] = max(site["trusted_from"], site["born"] + learn_minutes)
        weight = habit["moments"][0]
        mean = habit["moments"][1] / weight
        fewest, least, most = np.inf, mean, mean
        for back in (23, 24, 25, WEEK_HOURS - 1, WEEK_HOURS, WEEK_HOURS + 1, LAG):
            slot = (hour - back) % WEEK_HOURS
            if habit["sessions"][slot] and back != LAG:
                fewest = min(fewest, habit["sessions"][slot] - 1)
            if habit["entropy"][slot]:
                least, most = min(least, habit["entropy"][slot]), max(most, habit["entropy"][slot])
        seen_this_hour = (
            habit["sessions"][(hour - 24) % WEEK_HOURS] or habit["sessions"][hour % WEEK_HOURS]
        )
        site["session_rate"] = fewest / 60 if seen_this_hour else 0

        if weight > 1:
            deviation = math.sqrt(max(habit["moments"][2] / weight - mean**2, (mean / 100) ** 2))
            site["band"][0] = max(least - BAND_DEVIATIONS * deviation, 0)
            site["band"][1] = most + BAND_DEVIATIONS * deviation

        scatter = habit["scatter"] + PRIOR_WEIGHT * PRIOR_DISPERSION
        site["dispersion"] = max(scatter / (habit["freedom"] + PRIOR_WEIGHT), MIN_DISPERSION)
        if habit["scored"]:
            lately, known = habit["surprisal"] / habit["scored"], not math.isnan(low[number])
            site["usual_surprisal"][MORE] = max(high[number], lately) if known else lately
            site["usual_surprisal"][LESS] = min(low[number], lately) if known else lately
