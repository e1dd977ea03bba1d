"""The numbers that set the tests' thresholds, the changes they look for, and what is usual.

Fixed counts and times, such as how often a link must be seen to be tested, are beside their code.
"""

from typing import NamedTuple


class Parameters(NamedTuple):
    """Kernels take these as an argument, so a benchmark can vary them without compiling again."""

    budget: float = 1.0
    """How many false alerts a site may have in four weeks."""
    chances: float = 0.03
    """The chances of a false alarm in each link followed. In theory it is near 0.3, but the margin
    and the overlap of series remove most of them. It was measured on quiet traffic."""
    least_evidence: float = 10.5
    """The lowest threshold, in nats. Real visitors come in bursts, even on a thin site."""
    suspicion: float = 3.0
    """From so many nats on, a link is not learned, and is shown beside an alarm on its page."""
    recovery: float = 8.0
    """The nats for normal behaviour that end an alert."""

    dead: float = 0.05
    """What is left of a dead link's share."""
    drop: float = 0.4
    """What is left of a link's share after a milder fall."""
    rise: float = 2.5
    """The factor on a link's odds after a rise."""
    least_rise: float = 0.15
    """The share that a rise is assumed to reach at least."""
    error_rise: float = 30.0
    """The factor on the rate of failed requests in an outage."""
    rare: float = 2.0
    """A move is rare if picking a page at random would make it so many times as often."""
    least_streak: float = 0.2
    """How often a rare move may follow two others on any site, as it does once that is learned."""

    margin: float = 0.85
    """A share may drift by this factor beyond all that has been seen."""
    least_share: float = 0.01
    """Links with a smaller share are not tested."""
    memory_days: float = 7.0
    """The mean age of what has been learned."""
    prior_trials: float = 8.0
    """A new context starts as if it had seen so many trials like those of the shorter one."""
    wait: float = 0.85
    """A trial is decided once this share of the page's visitors would have moved on."""
    minor_visitors: float = 8.0
    """A link that fewer follow in a day is minor, unless it has `main_step` of its page's visitors.
    Minor links come and go with a site's content, so their changes are shown but not pushed."""
    main_step: float = 0.2
    crowd: float = 10.0
    """The number of arrivals over which a page's traffic is compared with its usual traffic."""


DEFAULTS = Parameters()
