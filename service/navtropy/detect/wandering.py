"""The trials behind the entropy alert: visitors who make surprising moves.

A move is rare if a visitor who picked pages at random would be clearly likelier to make it than
the site's visitors are. Moves are scored under counts that learn as they go, so a campaign's page
or a renamed one makes a few rare moves, and soon none. Each move is a trial in one of two series of
the site as a whole, and a hit if it is rare. The test is that of `rises`.
"""

import numpy as np

from navtropy.arrays import Record
from navtropy.detect.series import STREAKS
from navtropy.detect.trials import FIRST_MOVE, FIRST_VISIT, WANDERING, Queue, enqueue
from navtropy.detect.visitors import nth_time
from navtropy.native.index import mix
from navtropy.native.kernels import kernel

EARLY_STEPS = 10
STREAK_STARTS, STREAK_MOVES = 2, 5
"""The most streaks that count for one visitor, and the most moves within them."""
LONGEST_STREAK = 3


@kernel
def note_move(
    queue: Queue,
    visitor: Record,
    transition: Record,
    page: np.uint64,
    surprisal: float,
    site: Record,
) -> None:
    """One series has the moves after two rare ones, and the other the early moves after none."""
    rare, streak = 0 < site["rare_surprisal"] <= surprisal, visitor["rare_moves"]
    if rare and _is_new_route(site, page):
        visitor["rare_moves"] = 0
        return
    visitor["rare_moves"] = streak + 1 if rare else 0
    if streak == 1 or (not streak and transition["step"] > EARLY_STEPS):
        return
    place = site["key"] ^ (STREAKS if streak else np.uint64(0))
    most = STREAK_MOVES if streak else STREAK_STARTS
    if (rare or streak) and not nth_time(visitor, mix(place), most):
        return
    trial = enqueue(queue, transition, 0, WANDERING | FIRST_VISIT | FIRST_MOVE * rare)
    trial["places"][0] = place
    # The length of a streak is its context, since some people always roam.
    trial["trail"][0] = min(streak, LONGEST_STREAK)


@kernel
def _is_new_route(site: Record, page: np.uint64) -> bool:
    """Wandering leads everywhere. Rare moves that keep leading to one page are a new link."""
    latest, repeats = site["rare_pages"], 0
    for at in range(len(latest)):
        repeats += latest[at] == page
    latest[site["rare_moves"] % len(latest)] = page
    site["rare_moves"] += 1
    return repeats >= 2
