"""What incidents can look at, as of one moment."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from navtropy.alerts.models import Evidence
from navtropy.alerts.names import Names
from navtropy.detect.detector import Detector
from navtropy.detect.readings import Readings


@dataclass(frozen=True)
class Review:
    detector: Detector
    readings: Readings
    names: Names
    paths: dict[int, str]
    """Those of the detector's errors."""
    changes: Callable[[int, int, int], tuple[Evidence, ...]]
    """The links of a site that changed between two times, against the hours before."""

    @property
    def now(self) -> int:
        return self.detector.time

    @property
    def suspicion(self) -> float:
        return self.detector.parameters.suspicion

    def threshold(self, site: int) -> float:
        """In nats."""
        return math.log(self.detector.tables.sites["threshold"][site])
