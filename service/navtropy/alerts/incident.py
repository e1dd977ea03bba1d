"""One incident on one site: what it is, and whether it is over."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import xxhash
from pydantic import BaseModel

from navtropy.alerts.detector_state import DetectorState
from navtropy.alerts.evidence import (
    CLEAR,
    Change,
    Decisions,
    changes,
    describe,
    headline,
    link_key,
    origin,
)
from navtropy.alerts.models import Alert, Kind
from navtropy.alerts.site_drift import MORE
from navtropy.arrays import Ids
from navtropy.markov.chain.rank import highest
from navtropy.markov.chain.shifts import log_likelihood_ratio
from navtropy.times import MINUTE, to_datetime

RECOVERED = 8.0
"""The log likelihood ratio, in nats, that shows a site to be back to normal."""
CALM_MINUTES = 10
FORGOTTEN_MINUTES = 6 * 60
"""An incident that has given no sign for so long is over, such as one on a page nobody visits."""
EVIDENCE_MINUTES = 60
"""Evidence grows for so long after an alert fires, and then stands."""
EVIDENCE_PAGES = 1000
FAINT = 4.0
"""Wandering is spread so thin that no link may be significant by itself."""


def alert_id(*identity: object) -> str:
    return xxhash.xxh3_64_hexdigest(repr(identity).encode())


def changes_since(
    start: int, site: int, tables: DetectorState, least: float, about: list[int]
) -> list[Change]:
    """On the pages `about`, and on the busiest others."""
    graph, rows = tables.layout.graph, tables.rows_since(start, site)
    views = np.bincount(graph.targets[rows["link"]], rows["transitions"])
    pages = np.array([*about, *highest(views, EVIDENCE_PAGES)], np.int64)
    after = Decisions.in_rows(rows, site, graph, pages)
    before = Decisions.in_baseline(tables.baseline.usual, after.pages, site, graph)
    return changes(before, after, least, about)


class Incident(BaseModel):
    """Times are minutes since the epoch."""

    alert: Alert
    site: int
    began: int
    started: int
    ended: int | None = None
    reviewed: int
    signless: int = 0
    """Minutes in which the site has had clicks since the change last showed."""
    recovery: float = 0
    pages: list[int] = []
    """Those that it has changed, led by the one that raised it."""
    lead: Change | None = None
    """For the transition kind, the change whose undoing ends it."""
    way: int = MORE
    drift: float = 0
    """For the entropy kind, the bits of surprisal beyond the usual range."""

    @classmethod
    def opened(
        cls, kind: Kind, site: int, began: int, tables: DetectorState, **rest: Any
    ) -> "Incident":
        name, now = tables.layout.site_names[site], tables.minute
        alert = Alert(
            id=alert_id(name, kind, now),
            site=name,
            kind=kind,
            began=to_datetime(began * MINUTE),
            started=to_datetime(now * MINUTE),
            summary=rest.pop("summary", ""),
        )
        return cls(alert=alert, site=site, began=began, started=now, reviewed=now, **rest)

    def explain(self, found: list[Change], tables: DetectorState, others: set[int]) -> None:
        """Take these changes as evidence, but for those on the pages of `others`."""
        found = [change for change in found if change.source not in others]
        if self.alert.kind == "transition":
            self.pages.insert(0, origin(self.pages[0], found))
            found.sort(key=lambda change: change.source != self.pages[0])
            if not found or found[0].source != self.pages[0]:
                return
            self.lead = found[0]
        self.pages = list(dict.fromkeys([*self.pages, *(change.source for change in found)]))
        if self.lead:
            found = [c for c in found if c.source == self.lead.source or c.score >= CLEAR]
        evidence = describe(found, tables.layout.names)
        summary = headline(evidence)
        if self.alert.kind == "entropy":
            summary = "; ".join(filter(None, [self._wandering(tables), headline(evidence[:1])]))
        self.update(summary=summary, evidence=evidence)

    def update(self, **fields: object) -> None:
        self.alert = self.alert.model_copy(update=fields)

    def end(self, minute: int) -> None:
        self.ended = minute
        self.update(ended=to_datetime(minute * MINUTE))

    def renumber(self, sites: Ids, pages: Ids) -> None:
        self.site, self.pages = int(sites[self.site]), pages[self.pages].tolist()
        if self.lead:
            source, target = pages[[self.lead.source, self.lead.target]].tolist()
            self.lead = replace(self.lead, source=source, target=target)

    def is_over(self, tables: DetectorState) -> bool:
        """Weigh what has happened since the last review.

        An alert ends on evidence of recovery and not on a lack of evidence, or each night's thin
        traffic would end it and each morning would raise it again.
        """
        now = tables.minute
        if self.alert.kind == "silence":
            return bool(tables.sites[self.site]["last_click"] >= self.began)
        ratio = self._link_ratio(self.lead, tables) if self.lead else self._drift_ratio(tables)
        if tables.sites[self.site]["last_click"] >= self.reviewed:
            self.signless += now - self.reviewed
        self.reviewed = now
        self.recovery = min(max(self.recovery + ratio, 0), 2 * RECOVERED)
        if ratio < 0 and self.recovery == 0:
            self.signless = 0
        return self.signless >= (CALM_MINUTES if self.recovery >= RECOVERED else FORGOTTEN_MINUTES)

    def _link_ratio(self, lead: Change, tables: DetectorState) -> float:
        rows = tables.rows_since(self.reviewed, self.site)
        decisions = Decisions.in_rows(rows, self.site, tables.layout.graph, np.array([lead.source]))
        shares = decisions.shares(link_key(np.array([lead.source]), lead.target))
        # A change is overestimated at the moment that it first crosses a threshold.
        gap, middle = lead.after - lead.before, (lead.after + lead.before) / 2
        doubt = min(2 * math.sqrt(middle * (1 - middle) / lead.total), abs(gap) / 2)
        after = lead.after - math.copysign(doubt, gap)
        return log_likelihood_ratio(shares.hits.item(), shares.trials.item(), lead.before, after)

    def _drift_ratio(self, tables: DetectorState) -> float:
        site, points = tables.sites[self.site], tables.open_hour(0).points
        points = points[(points["site"] == self.site) & (points["minute"] > self.reviewed)]
        scored = points["scored"].sum()
        excess = points["surprisal"].sum() - scored * site["usual_surprisal"][self.way]
        excess *= 1 if self.way == MORE else -1
        drift = 0.7 * self.drift  # Overestimated, as above.
        return float((scored * drift / 2 - excess) * drift / site["dispersion"])

    def _wandering(self, tables: DetectorState) -> str:
        usual = tables.sites[self.site]["usual_surprisal"][self.way]
        way, now = (
            ("more", usual + self.drift) if self.way == MORE else ("less", usual - self.drift)
        )
        return (
            f"Visitors wander {way} across the site: "
            f"surprisal went from {usual:.2f} to {now:.2f} bits a click"
        )
