"""The shards and the sums without a broker, set against one pipeline."""

from types import SimpleNamespace

import numpy as np
import pytest

from navtropy.clicks.batch import OTHER, page_key
from navtropy.config.settings import load_settings
from navtropy.counts.pages import PageTable
from navtropy.outputs import exports
from navtropy.pipeline.pipeline import Pipeline
from navtropy.pipeline.results import CheckpointStatus
from navtropy.sessions.shard import CLICK
from navtropy.state.part import Part
from navtropy.times import DAY, HOUR, SECOND
from navtropy.workers import parcels
from navtropy.workers.blocks import SavedPages
from navtropy.workers.board import Board
from navtropy.workers.counting import Counting
from navtropy.workers.group import Group
from navtropy.workers.inputs import Inputs
from navtropy.workers.reading import partition_of
from navtropy.workers.sums import Sums

START = 20_000 * DAY


def admitted(pages, names):
    return pages.admit(np.array([page_key(*name) for name in names], np.uint64), names)


class Stages:
    def __init__(self, size, **counts):
        self.settings = load_settings(
            None, server={"group": "g", "sources": ["clicks"]}, counts=counts
        )
        self.group = Group(self.settings, None, size, bytes(16))
        self.shards = [Counting(self.group, number, {}) for number in range(size)]
        self.sums = Sums(self.group, {})
        self._offset, self._store = 0, {}

    def play(self, times, users, names, until):
        pages, clicks = PageTable(10**6, 10**4), np.zeros(len(times), CLICK)
        clicks["time"], clicks["user"], clicks["page"] = times, users, admitted(pages, names)
        for number, shard in enumerate(self.shards):
            own = clicks[partition_of(clicks["user"], len(self.shards)) == number]
            for sender in range(len(self.shards)):
                parcel = parcels.parcel(own[sender :: len(self.shards)].copy(), pages, until)
                shard.add(self._logged(parcels.records(None, str(sender), parcel)))
            self.sums.add(self._logged(shard.send()))

    def restart(self):
        def stored(parts):
            for part in parts.values():
                if not part.digest:
                    part.digest = str(len(self._store))
                    self._store[part.digest] = part.to_bytes()
            return {n: Part.from_bytes(self._store[p.digest], p.digest) for n, p in parts.items()}

        self.shards = [Counting(self.group, n, stored(s.save())) for n, s in enumerate(self.shards)]
        self.sums = Sums(self.group, stored(self.sums.save()))

    def _logged(self, records):
        for record in records:
            self._offset += 1
            yield SimpleNamespace(key=record.key, value=record.value, offset=self._offset)


def user_links(counts):
    users = counts.users
    keys = np.repeat(counts.user_keys, np.diff(users.offsets)).tolist()
    rows = zip(keys, users.sources, users.targets, users.counts.tolist(), strict=True)
    return sorted((key, counts.pages[a], counts.pages[b], n) for key, a, b, n in rows)


def test_the_sums_of_many_sites_equal_one_pipeline():
    rng, stages = np.random.default_rng(0), Stages(3)
    single = Pipeline(stages.settings, live=True)
    for hour in range(6):
        size, until = 2000 * (hour < 5), START + (hour + 1) * HOUR
        times = until - HOUR + np.sort(rng.choice(3600, size, replace=False)) * SECOND
        users = rng.integers(1, 600, size)
        names = [(f"site{user % 7}", f"/{rng.integers(hour + 5)}") for user in users]
        stages.restart()
        stages.play(times, users, names, until)
        clicks = np.zeros(size, CLICK)
        clicks["time"], clicks["user"], clicks["page"] = times, users, admitted(single.pages, names)
        single.count(clicks, until)

    ours = stages.sums.status(
        Inputs(Board(stages.group), stages.settings.server), CheckpointStatus()
    )
    theirs = single.status()
    assert ours.tables == theirs.tables
    assert len(ours.totals.sites) == 7
    for site in theirs.totals.sites:
        figures = (s.totals.site(site).model_dump(exclude="typical_trail") for s in (ours, theirs))
        assert next(figures) == pytest.approx(next(figures))
        edges = (
            sorted(exports.edges(each.links(), [site]), key=str) for each in (stages.sums, single)
        )
        assert next(edges) == next(edges)
        samples = (user_links(each.snapshot().site(site)) for each in (stages.sums, single))
        assert next(samples) == next(samples)


def test_new_pages_rewrite_only_the_last_block():
    pages = PageTable(10**6, 10)
    saving, names = SavedPages(pages, {}), [("site", f"/{n}") for n in range(9000)]
    admitted(pages, names[:4094])
    before = saving.save()
    admitted(pages, names)
    after = saving.save()
    assert {name for name in before if before[name] is after[name]} == {"0", "1"}
    pages.keep(np.arange(5000, 8000))
    for saved, size in (after, 9002), (saving.save(), 3002):
        restored = PageTable(10**6, 10)
        SavedPages(restored, saved)
        assert len(restored) == size
        assert restored.names[restored.find("site", "/7000")] == "/7000"


def test_a_shard_keeps_to_its_page_limit_and_lets_new_pages_in():
    stages = Stages(1, max_pages=20)
    for day in range(0, 12, 3):
        times = START + day * DAY + np.arange(30) * SECOND
        names = [("site", f"/{day}-{n}") for n in range(30)]
        stages.play(times, [1] * 30, names, times[-1].item())
        stages.play([], [], [], START + (day + 2) * DAY)
        assert len(stages.shards[0].save()["pages/0"].meta["names"]) <= 22
    links = stages.sums.links()
    assert {OTHER, "/9-0"} <= set(links.pages("site"))
    assert links.links("site").sum() == 4 * 31
