"""The test that a link has gained visitors, as one into a loop or to a new page does."""

from navtropy.arrays import Record
from navtropy.detect.cusum import ratio
from navtropy.detect.parameters import Parameters
from navtropy.native.kernels import kernel


@kernel
def rise_ratio(
    link: Record, chance: float, weight: float, hit: bool, late: bool, parameters: Parameters
) -> float:
    """For a trial whose context gives the link this `chance`.

    The `weight` is the chance that the visitor is not one of a crowd, who might all follow it.
    """
    high = max(link["high"], chance / parameters.margin) if link["usual"] else link["high"]
    high = weight * high + 1 - weight
    if high >= 1:
        return 1.0
    raised = parameters.rise * high / (1 + (parameters.rise - 1) * high)
    return ratio(high, max(raised, parameters.least_rise), hit, late)
