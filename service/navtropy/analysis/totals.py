"""The figures that are kept current on every click."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import BaseModel, Field

from navtropy.arrays import Floats, Records
from navtropy.counts.links import LinkTable
from navtropy.counts.pages import PageTable
from navtropy.counts.running import entropy
from navtropy.markov.chain.entropy import typical_log2_probability
from navtropy.sessions.summary import ENTROPY_SUM, MEASURED, OPEN, USERS

REPORTED_TRAIL_LENGTH = 5
_FEW_SITES, _MANY_SITES = 10, 100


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
    inferred: int = Field(description="Transitions that were not seen, such as a return by Back.")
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
    lost: dict[str, tuple[int, int]]
    """By site, the clicks and sessions that were counted at first and then taken back."""

    @classmethod
    def of(cls, pages: PageTable, links: LinkTable, users: Floats) -> "Totals":
        by_site, viewed = links.by_site.copy(), links.by_page["views"] > 0
        viewed[pages.outside[: len(by_site)]] = False
        clicked = np.flatnonzero(by_site["clicks"]).tolist()
        sizes = np.bincount(pages.site_of[: len(pages)][viewed], minlength=len(by_site))
        sites = dict(sorted((pages.site_names[site], site) for site in clicked))
        return cls(sites, by_site, sizes, users, links.lost.copy())

    @cached_property
    def negligible(self) -> set[str]:
        """Sites such as a scan of hosts leaves. They get no series, and are analysed on request.

        Among several sites they are those with one click, and among many those with one session.
        """
        counts = self.by_site["sessions" if len(self.sites) > _MANY_SITES else "clicks"]
        few = {name for name, site in self.sites.items() if counts[site] <= 1}
        return set() if len(self.sites) <= _FEW_SITES else few

    def site(self, name: str) -> SiteTotals:
        site = self.sites[name]
        clicks, sessions, transitions, inferred, cost, _ = self.by_site[site].item()
        users, bits = self.users[site].tolist(), entropy(cost, transitions, clicks)
        trail = None if bits is None else typical_log2_probability(bits, REPORTED_TRAIL_LENGTH)
        return SiteTotals(
            clicks=clicks,
            sessions=sessions,
            open_sessions=users[OPEN],
            users=users[USERS],
            pages=int(self.pages[site]),
            transitions=transitions,
            inferred=inferred,
            entropy=bits,
            user_entropy_mean=users[ENTROPY_SUM] / users[MEASURED] if users[MEASURED] else None,
            typical_trail=TypicalTrail(length=REPORTED_TRAIL_LENGTH, log2_probability=trail),
        )
