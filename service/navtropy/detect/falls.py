"""The tests that a link has died, and that it has lost most of its visitors.

Each visitor who would have followed a dead link gives about a nat, and more if nearly all do.
"""

from navtropy.arrays import Record
from navtropy.detect.cusum import ratio
from navtropy.detect.parameters import Parameters
from navtropy.native.kernels import kernel


@kernel
def fall_ratios(
    link: Record, chance: float, hit: bool, late: bool, parameters: Parameters
) -> tuple[float, float]:
    """For a dead link and for a drop, in a trial whose context gives the link this `chance`."""
    low = min(chance * link["low_factor"], parameters.margin)
    return (
        ratio(low, parameters.dead * low, hit, late),
        ratio(low, parameters.drop * low, hit, late),
    )
