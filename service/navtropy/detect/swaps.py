"""The test that visitors have moved from one link of a page to another.

A swap is a drop and a rise, each too mild to be proven soon. Their evidence adds up.
"""

from navtropy.arrays import Records
from navtropy.detect.cusum import alarm
from navtropy.detect.series import DROP, RISE
from navtropy.native.kernels import kernel


@kernel
def swap_alarms(links: Records, runs: Records, threshold: float) -> bool:
    """Given a series' links and their runs, mark the drop that is half of a proven swap."""
    fallen, drop, rise = 0, 0.0, 0.0
    for slot in range(1, len(links)):
        if not links[slot]["low_factor"]:
            continue
        rise = max(rise, runs[slot, RISE]["score"])
        if runs[slot, DROP]["score"] > drop:
            fallen, drop = slot, runs[slot, DROP]["score"]
    # Each must give half of the evidence, or a great rise would make a swap of any slight drop.
    # Any of the links could have been the one to rise, which gives chance so many more tries.
    threshold = links[fallen]["threshold"] or threshold
    proven = min(drop, rise) ** 2 >= threshold and drop * rise >= threshold * len(links)
    return proven and alarm(runs[fallen, DROP])
