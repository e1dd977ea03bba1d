"""What a group's Aggregator learns of the users: each Sessionizer's tallies, and a sample."""

from collections import Counter

import numpy as np

from navtropy.arrays import Floats, Ids, Ints
from navtropy.clicks.batch import OTHER
from navtropy.counts.links import LinkTable
from navtropy.counts.pages import PageTable
from navtropy.native.index import ABSENT
from navtropy.runtime.messages import UserReport
from navtropy.runtime.sessionizer import Sessionizer
from navtropy.runtime.transport.envelope import page_list, translation
from navtropy.sessions.cells import LINK_SHIFT, MAX_COUNT, PAGE_BITS
from navtropy.sessions.counting import USER
from navtropy.sessions.navigation.findings import LearnedPath
from navtropy.sessions.packing import PackedUsers
from navtropy.sessions.summary import SAMPLED_USERS, USERS, sample_users, tally_users
from navtropy.state.part import Part, Parts

_NOBODY = PackedUsers(
    np.zeros(0, np.uint64), np.zeros(0, USER), np.zeros(1, np.int64), np.zeros(0, np.int64)
)


def summarise_users(sessionizer: Sessionizer, partitions: int) -> Part:
    pages, most = sessionizer.pages, max(SAMPLED_USERS // partitions, 1)
    sample, _ = sample_users(sessionizer.shard.users, len(pages.site_names), most)
    links = sample.links(np.arange(len(pages), dtype=np.int32))
    arrays = page_list(pages, links.sources, links.targets).arrays | {
        "tally": sessionizer.tally(),
        **{f"sample {name}": array for name, array in vars(sample).items()},
    }
    meta = {"totals": sessionizer.totals(), "dropped": dict(sessionizer.dropped)}
    learned = [tuple(path) for path in sessionizer.navigation.learned()]
    return Part(arrays, meta | {"sites": pages.site_names.copy(), "learned": learned})


class UserSummaries:
    def __init__(self, saved: Parts) -> None:
        self.latest = saved
        """By partition."""

    @property
    def erasures(self) -> dict[int, int]:
        return {int(n): sum(each.meta["erasures"].values()) for n, each in self.latest.items()}

    def add(self, summary: Part) -> set[str]:
        """Returns the sites on which a user has been erased since the partition's last summary."""
        earlier = self.latest.get(number := str(summary.meta["shard"]))
        self.latest[number] = summary
        known = earlier.meta["erasures"].items() if earlier else ()
        return {site for site, _ in summary.meta["erasures"].items() - known}

    def report(self, pages: PageTable) -> UserReport:
        totals, dropped = Counter[str](), Counter[str]()
        for summary in self.latest.values():
            totals.update(summary.meta["totals"])
            dropped.update(summary.meta["dropped"])
        learned = {
            (site, path): LearnedPath(site, path, *rest)
            for summary in self.latest.values()
            for site, path, *rest in summary.meta["learned"]
        }
        return UserReport(self._tally(pages), totals, dropped, list(learned.values()))

    def sample(self, pages: PageTable, links: LinkTable) -> tuple[PackedUsers, Ints]:
        """As `sample_users`, without the links of pages that the Aggregator does not count."""
        counted = np.append(links.by_page["views"] > 0, False)  # The last is for `ABSENT`.
        counted[pages.outside[: len(pages.site_names)]] = True
        samples = [_NOBODY]
        for summary in self.latest.values():
            sample = PackedUsers(**{n: summary.arrays[f"sample {n}"] for n in vars(_NOBODY)})
            own = sample.links(translation(summary, pages.numbers(summary.arrays["keys"])))
            kept = counted[own.sources] & counted[own.targets]
            ends: Ints = (own.sources[kept].astype(np.int64) << PAGE_BITS) | own.targets[kept]
            cells = (ends << LINK_SHIFT) | (sample.cells[kept] & MAX_COUNT)
            offsets = np.concatenate([[0], np.cumsum(kept)])[sample.offsets]
            users = PackedUsers(sample.keys, sample.users, offsets, cells).select(
                np.flatnonzero(np.diff(offsets))
            )
            users.users["site"] = _sites(summary, pages)[users.users["site"]]
            samples.append(users)
        return PackedUsers.join(samples), self._tally(pages)[:, USERS].astype(np.int64)

    def _tally(self, pages: PageTable) -> Floats:
        tally = tally_users(_NOBODY.users, len(pages.site_names), 1)
        for summary in self.latest.values():
            sites = _sites(summary, pages)
            np.add.at(tally, sites[sites != ABSENT], summary.arrays["tally"][sites != ABSENT])
        return tally


def _sites(summary: Part, pages: PageTable) -> Ids:
    other = pages.sites.get(OTHER, ABSENT)
    return np.array([pages.sites.get(name, other) for name in summary.meta["sites"]], np.int32)
