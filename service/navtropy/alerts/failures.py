"""The failed requests behind an incident: which tally holds them, and what they have in common."""

from collections import Counter
from typing import Self

import numpy as np
from pydantic import BaseModel

from navtropy.alerts.models import FailedRequests
from navtropy.arrays import Records
from navtropy.counts.transitions import METHODS
from navtropy.detect.errors import BY_PATH, SCOPES

_MOST = 0.7
_KEPT, _LISTED = 1000, 5
SEVERAL = "several pages"


def in_tally(errors: Records, tally: int) -> Records:
    return errors.compress((errors["tallies"] == np.uint64(tally)).any(axis=1))


def narrowest_tally(errors: Records) -> int:
    """The one that holds most of these errors. The widest holds all of them."""
    for scope in range(SCOPES):
        [(tally, count)] = Counter(errors["tallies"][:, scope].tolist()).most_common(1)
        if count >= _MOST * len(errors):
            break
    return int(tally)


class Failures(BaseModel):
    """Counts are of visitors."""

    tally: int
    counted_until: int
    requests: Counter[str] = Counter()
    """By status, method and path, with spaces between."""
    sources: Counter[int] = Counter()
    """By the page that linked to them, and again by its family."""
    paths: Counter[int] = Counter()
    total: int = 0

    def count(self, errors: Records, paths: dict[int, str], now: int) -> Self:
        errors = errors[errors["time"] >= self.counted_until]
        errors = in_tally(errors[errors["counts"][:, BY_PATH] == 1], self.tally)
        columns = (errors[name].tolist() for name in ("status", "method", "path"))
        for status, method, path in zip(*columns, strict=True):
            if path in self.paths or len(self.paths) < _KEPT:
                self.requests[f"{status} {METHODS[method]} {paths[path]}"] += 1
                self.paths[path] += 1
        places = errors["places"].ravel().tolist()
        self.sources.update(p for p in places if p in self.sources or len(self.sources) < _KEPT)
        del self.sources[0]
        self.total, self.counted_until = self.total + len(errors), now
        return self

    @property
    def source(self) -> int | None:
        """The page, or else the family, from which most of them came."""
        common = [item for item in self.sources.items() if 2 * item[1] > self.total]
        return min(common, key=lambda item: item[1])[0] if common else None

    def listed(self) -> tuple[FailedRequests, ...]:
        """A path that only one visitor has asked for may be personal, and is not named."""
        counts = Counter[tuple[str, ...]]()
        for request, visitors in self.requests.items():
            status, method, path = request.split(" ", 2)
            counts[status, method, path if visitors > 1 else SEVERAL] += visitors
        return tuple(
            FailedRequests(status=int(status), method=method, path=path, visitors=visitors)
            for (status, method, path), visitors in counts.most_common(_LISTED)
        )
