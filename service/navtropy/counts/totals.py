"""The figures that are kept current on every click."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, Field

from navtropy.arrays import Floats, Records, kernel
from navtropy.counts.links import Links
from navtropy.counts.pages import Pages
from navtropy.counts.running import entropy
from navtropy.markov.entropy import typical_log2_probability

REPORTED_TRAIL_LENGTH = 5
ENTROPY_BOUNDS = np.array([0, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, np.inf])

USERS, OPEN, MEASURED, ENTROPY_SUM, FIRST_BUCKET = range(5)
"""The columns of a tally of users, which has a row a site. Tallies of different users add up."""


class TypicalTrail(BaseModel):
    length: int
    log2_probability: float | None


class SiteTotals(BaseModel):
    clicks: int
    sessions: int
    open_sessions: int
    users: int = Field(description="In the service, those not yet forgotten as idle.")
    pages: int
    transitions: int
    entropy: float | None = Field(description="Bits per transition, over all time.")
    user_entropy_mean: float | None = Field(description="Over the users with enough clicks.")
    typical_trail: TypicalTrail


@dataclass(frozen=True)
class Totals:
    """All sites at one moment. It is cheap to make: a site's figures are worked out when asked."""

    sites: dict[str, int]
    """The number of each site that has a click."""
    by_site: Records
    pages: Records
    users: Floats

    @classmethod
    def of(cls, pages: Pages, links: Links, users: Floats) -> "Totals":
        by_site, viewed = links.by_site.copy(), links.by_page["views"] > 0
        viewed[pages.outside[: len(by_site)]] = False
        clicked = np.flatnonzero(by_site["clicks"]).tolist()
        sizes = np.bincount(pages.site_of[: len(pages)][viewed], minlength=len(by_site))
        return cls(dict(sorted((pages.site_names[s], s) for s in clicked)), by_site, sizes, users)

    def site(self, name: str) -> SiteTotals:
        site = self.sites[name]
        clicks, sessions, transitions, cost, _ = self.by_site[site].item()
        users, bits = self.users[site].tolist(), entropy(cost, transitions, clicks)
        trail = None if bits is None else typical_log2_probability(bits, REPORTED_TRAIL_LENGTH)
        return SiteTotals(
            clicks=clicks,
            sessions=sessions,
            open_sessions=users[OPEN],
            users=users[USERS],
            pages=int(self.pages[site]),
            transitions=transitions,
            entropy=bits,
            user_entropy_mean=users[ENTROPY_SUM] / users[MEASURED] if users[MEASURED] else None,
            typical_trail=TypicalTrail(length=REPORTED_TRAIL_LENGTH, log2_probability=trail),
        )


def tally_users(users: Records, sites: int, min_clicks: int) -> Floats:
    tally = np.zeros((sites, FIRST_BUCKET + len(ENTROPY_BOUNDS)))
    _tally(users, min_clicks, tally)
    return tally


@kernel
def _tally(users: Records, min_clicks: int, tally: Floats) -> None:
    for user in users:
        site = user["site"]
        tally[site, USERS] += 1
        tally[site, OPEN] += user["step"] > 0
        if user["clicks"] >= min_clicks:
            bits = max(user["cost"], 0.0) / user["transitions"]
            bucket = 0
            for bound in ENTROPY_BOUNDS:
                bucket += bits > bound + 1e-12
            tally[site, MEASURED] += 1
            tally[site, ENTROPY_SUM] += bits
            tally[site, FIRST_BUCKET + bucket] += 1
