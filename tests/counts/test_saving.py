import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import oracles
from tests.support.feeding import (
    MemoryStore,
    click_streams,
    edges,
    feed,
    finish,
    live_pipeline,
    profile,
    totals,
)


class Disk(MemoryStore):
    def restart(self, pipeline, **counts):
        self.save(pipeline)
        restored = live_pipeline(**counts)
        restored.restore(self.load())
        return restored

    def save(self, pipeline):
        self.commit(pipeline.save())


@given(click_streams(), st.integers(3, 40), st.integers(1, 4))
def test_restarts_change_nothing(clicks, size, saves_per_restart):
    disk, pipeline = Disk(), live_pipeline()
    for number, start in enumerate(range(0, len(clicks), size)):
        disk.save(feed(pipeline, clicks[start : start + size]))
        if number % saves_per_restart == 0:
            pipeline = disk.restart(pipeline)
    pipeline, unbroken = finish(pipeline), finish(feed(live_pipeline(), clicks))

    for _, site, user, _ in clicks[:10]:
        assert edges(pipeline, site) == oracles.edges_of(clicks, site)
        assert totals(pipeline, site).entropy == pytest.approx(totals(unbroken, site).entropy)
        found, expected = profile(pipeline, site, user), profile(unbroken, site, user)
        assert sorted(found.links) == sorted(expected.links)
        assert found.entropy == pytest.approx(expected.entropy, abs=1e-9)


def test_a_checkpoint_holds_only_the_users_that_changed():
    pipeline = feed(live_pipeline(), [(0, "a", user, "/") for user in range(1000)])
    before = set(pipeline.sessionizer.shard.save().values())
    parts = feed(pipeline, [(1, "a", 7, "/x")]).sessionizer.shard.save().values()
    assert [len(part.arrays["keys"]) for part in parts if part.arrays and part not in before] == [1]


def test_saved_users_do_not_pile_up_and_the_forgotten_stay_forgotten():
    disk, pipeline = Disk(), live_pipeline(max_users=300)
    for hour in range(150):
        feed(pipeline, [(3600 * hour, "a", (7 * hour + n) % 900, "/") for n in range(20)])
        disk.save(pipeline)
        users = [part for name, part in disk.load().items() if "/users/" in name]
        assert sum(len(part.arrays["keys"]) for part in users) < 900
    restored = disk.restart(pipeline, max_users=300)
    assert set(restored.sessionizer.shard.users.keys) == set(pipeline.sessionizer.shard.users.keys)


def test_an_erased_user_is_in_no_part_and_the_site_keeps_its_clicks():
    clicks = [(0, "a", "ann", "A"), (1, "a", "bo", "A"), (2, "a", "ann", "B")]
    disk, pipeline = Disk(), feed(live_pipeline(), clicks)
    key = oracles.user_hash("a", "ann")

    def saved():
        disk.save(pipeline)
        return any(key.to_bytes(8, "little") in part.to_bytes() for part in disk.load().values())

    assert saved()
    pipeline.erase(key)
    assert not saved()
    assert profile(pipeline, "a", "bo").session_open
    clicks[-1] = (2, "a", "ann", "(other)")  # Nobody else has seen the page.
    assert edges(finish(pipeline), "a") == oracles.edges_of(clicks, "a")
