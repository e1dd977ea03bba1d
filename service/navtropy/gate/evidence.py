"""How strongly the counts say that a link is taken less on one side than on the other.

Of all who took a link, a known share would be the candidate's if nothing had changed, and a smaller
one after a fall. The detector's likelihood ratio compares the two. The mean of that ratio over the
links and the sizes of fall passes 1/RISK with a chance of about RISK at most, however often it is
looked at.
"""

import numpy as np

from navtropy.arrays import Floats, Ints
from navtropy.detect.cusum import log_ratio
from navtropy.detect.parameters import DEFAULTS
from navtropy.gate.trials import CROWD, Counts
from navtropy.markov.chain.flow import ratio

RISK = 0.01
"""The chance that a harmless release is ever called harmful."""
HARM = -np.log(RISK)
WORKING = -np.log(0.05)
"""The nats against a link's death that show it to be working."""
_KNOWN_HITS = 10


class SideCounts:
    """Each array is by link. A stratum counts only if both sides have trials in it."""

    def __init__(self, baseline: Counts, candidate: Counts, link_of: Ints, links: int) -> None:
        both = np.flatnonzero((baseline.trials > 0) & (candidate.trials > 0))
        old_hits, old_trials = baseline.hits[both], baseline.trials[both]
        hits, trials = candidate.hits[both], candidate.trials[both]

        def by_link(values: Floats | Ints) -> Floats:
            return np.bincount(link_of[both], values, links).astype(np.float64)

        # A crowd or a script that floods a page thins out its links, though nobody is lost. Such a
        # page is held only to the visitors that it would usually have had.
        growth = by_link(trials) / np.maximum(by_link(old_trials), 1)
        known = growth[by_link(old_hits) >= _KNOWN_HITS]
        typical = np.median(known) if len(known) else np.inf
        crowded = growth > CROWD * typical
        scales = np.divide(typical, growth, out=np.ones(links), where=crowded)
        due = trials * scales[link_of[both]]

        def nats(left: float, own_hits: Ints) -> Floats:
            shares = (f * due / (f * due + old_trials) for f in (DEFAULTS.margin, left))
            return by_link(log_ratio(own_hits, old_hits + hits, *shares))

        self.hits, self.trials = by_link(hits), by_link(trials)
        self.expected = by_link(due * old_hits / old_trials)
        self.baseline_share = ratio(by_link(trials * old_hits / old_trials), self.trials)
        self.baseline_hits = np.bincount(link_of, baseline.hits, links)
        self.dead = nats(DEFAULTS.dead, hits)
        # A link that could not reach the threshold even with no hit at all takes none of the risk.
        testable = nats(DEFAULTS.dead, np.zeros_like(hits)) >= HARM
        either = np.logaddexp(self.dead, nats(DEFAULTS.drop, hits))
        self.harm: Floats = np.where(testable, either - np.log(2 * max(testable.sum(), 1)), -np.inf)
