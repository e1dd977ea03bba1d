"""What the sites' owner needs to know of the users: each shard's tallies, and a sample."""

from collections.abc import Collection

import numpy as np

from navtropy.arrays import Floats, Ids, Ints
from navtropy.clicks.batch import OTHER
from navtropy.counts.links import LinkTable
from navtropy.counts.pages import PageTable
from navtropy.native.index import ABSENT, Index
from navtropy.pipeline.pipeline import SAMPLED_USERS
from navtropy.sessions.cells import LINK_SHIFT, MAX_COUNT, PAGE_BITS
from navtropy.sessions.counting import USER
from navtropy.sessions.packing import PackedUsers
from navtropy.sessions.shard import Shard
from navtropy.sessions.summary import sample_users, tally_users
from navtropy.state.part import Part
from navtropy.workers.group import Group
from navtropy.workers.parcels import page_list, translation

_NOBODY = PackedUsers(
    np.zeros(0, np.uint64), np.zeros(0, USER), np.zeros(1, np.int64), np.zeros(0, np.int64)
)


def take_census(shard: Shard, pages: PageTable, group: Group) -> Part:
    users, sites = shard.users, len(pages.site_names)
    sample, _ = sample_users(users, sites, max(SAMPLED_USERS // group.size, 1))
    links = sample.links(np.arange(len(pages), dtype=np.int32))
    arrays = page_list(pages, links.sources, links.targets).arrays | {
        "tally": tally_users(users.records, sites, group.settings.counts.min_user_clicks),
        **{f"sample {name}": array for name, array in vars(sample).items()},
    }
    meta = {
        "sites": pages.site_names.copy(),
        "users": len(users),
        "open": int(users.state["open"]),
        "evicted": shard.evicted,
        "cut_short": int(users.state["cut_short"]),
    }
    return Part(arrays, meta)


def joint_tally(censuses: Collection[Part], pages: PageTable) -> Floats:
    tally = tally_users(_NOBODY.users, len(pages.site_names), 1)
    for census in censuses:
        sites = _sites(census, pages)
        np.add.at(tally, sites[sites != ABSENT], census.arrays["tally"][sites != ABSENT])
    return tally


def joint_sample(censuses: Collection[Part], pages: PageTable, links: LinkTable) -> PackedUsers:
    """Leaves out the links of pages that the sites have yet to count, or have folded."""
    index = Index()
    index.add(pages.keys)
    counted = np.append(links.by_page["views"] > 0, False)  # The last is for `ABSENT`.
    counted[pages.outside[: len(pages.site_names)]] = True
    samples = [_NOBODY]
    for census in censuses:
        sample = PackedUsers(**{name: census.arrays[f"sample {name}"] for name in vars(_NOBODY)})
        own = sample.links(translation(census, index.find(census.arrays["keys"])))
        kept = counted[own.sources] & counted[own.targets]
        ends: Ints = (own.sources[kept].astype(np.int64) << PAGE_BITS) | own.targets[kept]
        cells = (ends << LINK_SHIFT) | (sample.cells[kept] & MAX_COUNT)
        offsets = np.concatenate([[0], np.cumsum(kept)])[sample.offsets]
        users = PackedUsers(sample.keys, sample.users, offsets, cells).select(
            np.flatnonzero(np.diff(offsets))
        )
        users.users["site"] = _sites(census, pages)[users.users["site"]]
        samples.append(users)
    return PackedUsers.join(samples)


def _sites(census: Part, pages: PageTable) -> Ids:
    other = pages.sites.get(OTHER, ABSENT)
    return np.array([pages.sites.get(name, other) for name in census.meta["sites"]], np.int32)
