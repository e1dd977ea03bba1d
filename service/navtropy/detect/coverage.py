"""How long each main link could be dead before its test would prove it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from navtropy.arrays import Records
from navtropy.detect.cusum import log_ratio
from navtropy.detect.detector import Detector
from navtropy.times import DAY

MAIN_SHARE = 0.02

MAIN_LINK = np.dtype(
    [
        ("place", "u8"),
        ("target", "u8"),
        ("site", "i4"),
        ("share", "f8"),  # Of the page's visitors, and the range that is usual at this time.
        ("low", "f8"),
        ("high", "f8"),
        ("per_day", "f8"),  # Visitors who follow it.
        ("lost", "f8"),  # Before a break would be proven; NaN if the link is not tested.
        ("minor", "?"),
    ]
)


@dataclass(frozen=True)
class Coverage:
    links: Records
    """For everyone: by site, and then the most followed first."""

    @classmethod
    def of(cls, detector: Detector) -> Self:
        (sites, series, _, _), parameters = detector.tables, detector.parameters
        numbers = np.flatnonzero(series.held["segment"] == 0)
        rows = series.rows.take(numbers)
        visits = rows["week_trials"] / np.maximum(rows["week_visitors"], 1)
        shares = series.links["usual"][numbers, 1:] * visits[:, None]
        at, slots = np.nonzero(shares >= MAIN_SHARE)
        rows, links, visits = rows.take(at), series.links[numbers[at], slots + 1], visits[at]

        # A sum that fades covers less than its full memory while the series is young.
        age = np.maximum(detector.time - rows["born"], 1) / DAY / parameters.memory_days
        per_day = links["usual"] * rows["week_trials"] / (parameters.memory_days * -np.expm1(-age))
        low = np.minimum(links["usual"] * links["low_factor"], parameters.margin)
        tested = (low > 0) & (sites["ready"][rows["site"]] <= detector.time)
        with np.errstate(all="ignore"):
            nats = log_ratio(0, 1, low, parameters.dead * low)
            own, common = links["threshold"], sites["threshold"][rows["site"]]
            lost = np.log(np.where(own > 0, own, common)) / nats * links["usual"]

        main = np.zeros(len(rows), MAIN_LINK)
        main["place"], main["target"], main["site"] = rows["place"], links["target"], rows["site"]
        for name, share in (("share", links["usual"]), ("low", low), ("high", links["high"])):
            main[name] = np.minimum(share * visits, 1)
        main["per_day"] = per_day
        main["minor"] = (per_day < parameters.minor_visitors) & (
            main["share"] < parameters.main_step
        )
        main["lost"] = np.where(tested, lost + per_day * rows["wait"] / DAY, np.nan)
        return cls(main[np.lexsort((-per_day, main["site"]))])

    def of_site(self, site: int) -> Records:
        return self.links[slice(*self.links["site"].searchsorted([site, site + 1]))]
