"""Which pages give way to `(other)`, so that new pages and sites still get in."""

import numpy as np

from navtropy.arrays import Ids, Ints
from navtropy.counts.links import LinkTable
from navtropy.counts.pages import PageTable
from navtropy.times import DAY

_COLD_AFTER = DAY
_FREED = 0.25  # Of a limit. Renumbering rewrites every table, so it has to be rare.
_WORTHWHILE = 0.05


def pages_to_keep(
    pages: PageTable, links: LinkTable, max_links: int, clock: int, in_use: Ids
) -> Ints | None:
    """For `PageTable.keep`, the most viewed first; None if no limit calls for folding."""
    sites = len(pages.site_names)
    if pages.room > 0 and sites < pages.site_limit and len(links) <= max_links:
        return None
    site_of, outside = pages.site_of[: len(pages)], pages.outside[:sites]
    warm = links.by_page["last_viewed"] >= clock - _COLD_AFTER
    warm[in_use] = True
    most_viewed = np.argsort(-links.by_page["views"], kind="stable")
    kept = np.ones(len(pages), np.bool_)

    if pages.room <= 0:
        kept[_to_free(most_viewed[~warm[most_viewed]], pages.page_limit)] = False
    if len(links) > max_links:
        # Cold pages go first, or those of the past would keep today's out for good.
        place = np.argsort(most_viewed[np.argsort(~warm[most_viewed], kind="stable")])
        # A link stays as long as both of its pages do.
        place[outside] = 0
        places = np.maximum(place[links.sources], place[links.targets])
        kept &= place < np.quantile(places, (1 - _FREED) * max_links / len(links))
    kept[outside] = True
    if sites >= pages.site_limit:
        busiest = np.argsort(-links.by_site["clicks"], kind="stable")
        cold = np.bincount(site_of[warm], minlength=sites)[busiest] == 0
        kept &= ~np.isin(site_of, _to_free(busiest[cold], pages.site_limit))
    return None if kept.all() else most_viewed[kept[most_viewed]]


def _to_free(cold: Ints, limit: int) -> Ints:
    """The last of the cold ones, if there are enough."""
    return cold[-max(int(_FREED * limit), 1) :] if len(cold) >= _WORTHWHILE * limit else cold[:0]
