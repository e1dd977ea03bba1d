"""Pages that the candidate has under a new name, whose old links would otherwise look dead."""

from collections import Counter

import numpy as np

from navtropy.arrays import Ids, Ints, Records, joined
from navtropy.counts.families import NO_FAMILY

LEAST_VIEWS = 5
MOST_RENAMES = 20
ALIKE = 0.5


def with_old_names(baseline: Records, candidate: Records, family_of: Ids) -> Records:
    """The candidate's steps, with each renamed page given its number in the baseline.

    A new page stands for one that has vanished if visitors come to it from the same page and leave
    it for the same pages. A new error page, from which they do not go on, stands for none.
    """
    pages = len(family_of)
    old, new = (np.bincount(steps["target"], minlength=pages) for steps in (baseline, candidate))
    rate_old, rate_new = old / max(len(baseline), 1), new / max(len(candidate), 1)
    # Pages come and go within a family, whose links are counted together anyway.
    alone = family_of == NO_FAMILY
    appeared = _busiest(new * alone * (rate_old < rate_new / 20))
    vanished = _busiest(old * alone * (rate_new < rate_old / 5))
    if not appeared or not vanished:
        return candidate
    # Any renamed neighbour counts as any other, since a whole path may be renamed at once.
    kinds = np.where(alone, np.arange(pages), pages + family_of)
    kinds[appeared + vanished] = -1
    before = {page: _neighbours(baseline, page, kinds) for page in vanished}
    after = {page: _neighbours(candidate, page, kinds) for page in appeared}
    numbers = np.arange(pages, dtype=np.int32)

    def likeness(new_page: int, old_page: int) -> float:
        sides = zip(after[new_page], before[old_page], strict=True)
        return min(_overlap(mine, theirs, new[new_page], old[old_page]) for mine, theirs in sides)

    pairs = sorted(((likeness(a, b), a, b) for a in appeared for b in vanished), reverse=True)
    for alike, new_page, old_page in pairs:
        if alike >= ALIKE and numbers[new_page] == new_page and old_page not in numbers[appeared]:
            numbers[new_page] = old_page
    renamed = joined([candidate])
    renamed["source"], renamed["target"] = numbers[renamed["source"]], numbers[renamed["target"]]
    return renamed


def _busiest(views: Ints) -> list[int]:
    pages = np.flatnonzero(views >= LEAST_VIEWS)
    return [int(page) for page in pages[np.argsort(-views[pages])[:MOST_RENAMES]]]


def _neighbours(steps: Records, page: int, kinds: Ints) -> tuple[Counter[int], Counter[int]]:
    sources = steps["source"][steps["target"] == page]
    targets = steps["target"][(steps["source"] == page) & ~steps["inferred"]]
    return Counter(kinds[sources].tolist()), Counter(kinds[targets].tolist())


def _overlap(new: Counter[int], old: Counter[int], new_views: int, old_views: int) -> float:
    """How much of the old page's traffic with its neighbours the new page has too."""
    shared = sum(min(new[page] / new_views, count / old_views) for page, count in old.items())
    return shared * old_views / max(old.total(), 1)
