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
from navtropy.native.kernels import kernel

EARLY_STEPS = 10
RARE_MOVES = 8
"""The most trials of one visitor that are rare moves, or follow one."""
LONGEST_STREAK = 3


@kernel
def note_move(
    queue: Queue, visitor: Record, transition: Record, surprisal: float, site: Record
) -> None:
    """One series has the moves after a rare move, and the other the rest of the early moves."""
    rare, streak = 0 < site["rare_surprisal"] <= surprisal, visitor["rare_moves"]
    visitor["rare_moves"] = streak + 1 if rare else 0
    if not streak and transition["step"] > EARLY_STEPS:
        return
    if (rare or streak) and not nth_time(visitor, site["key"], RARE_MOVES):
        return
    trial = enqueue(queue, transition, 0, WANDERING | FIRST_VISIT | FIRST_MOVE * rare)
    trial["places"][0] = site["key"] ^ (STREAKS if streak else np.uint64(0))
    # The length of a streak is its context, since some people always roam.
    trial["trail"][0] = min(streak, LONGEST_STREAK)
