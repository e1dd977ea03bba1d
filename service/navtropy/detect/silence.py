"""The test that a site's clicks have stopped.

Against the usual rate of sessions, a pause is as many nats of evidence as sessions were due in it.
"""

from navtropy.arrays import Record
from navtropy.native.kernels import kernel

OVERDUE_SESSIONS = 40
"""Far more than chance needs, because real traffic comes in bursts."""
LEAST_MINUTES = 10
RESUMED = 0.1
"""The share of the usual sessions that ends a silence. A stray click does not."""


@kernel
def check_silence(site: Record, minute: int, span: int) -> bool:
    """Call as a `span` of minutes ends with this one. Says whether `silent` has changed."""
    quiet, was_silent = minute - site["last_click"], site["silent"]
    site["overdue"] += min(quiet, span) * site["session_rate"]
    if was_silent:
        busy = site["sessions"] >= int(RESUMED * span * site["session_rate"])
        site["silent"] = not (quiet < span and busy)
    elif quiet >= LEAST_MINUTES and site["overdue"] >= OVERDUE_SESSIONS:
        site["silent"] = site["fell_silent"] = True
    return bool(site["silent"] != was_silent)
