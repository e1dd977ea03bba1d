"""A group's tasks without a broker, set against one pipeline."""

import numpy as np
import pytest

from navtropy.clicks.batch import OTHER, page_key
from navtropy.counts.pages import PageTable
from navtropy.outputs import exports
from navtropy.runtime.file_run import FileRun
from navtropy.state.part import under
from tests.support.oracles import json_lines
from tests.support.topics import Tasks, deliver, settings_with

DAY = 86_400


def user_links(counts):
    users = counts.users
    keys = np.repeat(counts.user_keys, np.diff(users.offsets)).tolist()
    rows = zip(keys, users.sources, users.targets, users.counts.tolist(), strict=True)
    return sorted((key, counts.pages[a], counts.pages[b], n) for key, a, b, n in rows)


def test_a_group_with_restarts_equals_one_pipeline(tmp_path, monkeypatch):
    monkeypatch.setattr("navtropy.runtime.group.transition_sender._SUMMARY_BYTES_PER_SECOND", 1e18)
    rng, inputs, sent = np.random.default_rng(0), [{"log": []} for _ in range(3)], []
    tasks = Tasks(settings_with(), inputs)
    for hour in range(5):
        times = 3600 * hour + np.sort(rng.choice(3600, 2000, replace=False))
        rows = zip(times.tolist(), rng.integers(1, 600, 2000).tolist(), strict=True)
        clicks = [(at, f"site{user % 7}", user, f"/p{rng.integers(hour + 5)}") for at, user in rows]
        tasks.restart()
        deliver(tasks, inputs, clicks)
        sent += clicks
    deliver(tasks, inputs, [(18_000 + 10 * n, "later", n, "/") for n in range(600)])
    (tmp_path / "all").write_text(json_lines(sent))
    single = FileRun([tmp_path / "all"], settings_with())

    task = tasks.aggregator
    ours, theirs, snapshot = task.status(task.reading()), single.status(), task.snapshot()
    assert ours.lines == len(sent) + 600
    assert len(theirs.totals.sites) == 7
    for site in theirs.totals.sites:
        figures = (s.totals.site(site).model_dump(exclude="typical_trail") for s in (ours, theirs))
        assert next(figures) == pytest.approx(next(figures))
        edges = (sorted(exports.edges(s, [site]), key=str) for s in (snapshot, single.links()))
        assert next(edges) == next(edges)
        assert user_links(snapshot.site(site)) == user_links(single.analysis(site).counts)


def test_a_new_page_rewrites_few_others():
    def admit(numbers):
        names = [("site", f"/{n}") for n in numbers]
        pages.admit(np.array([page_key(*name) for name in names], np.uint64), names)
        return pages.save()

    pages = PageTable(10**6, 10)
    first = admit(range(9000))["0"]
    for number in range(9000, 9200):
        saved = admit([number])
        assert saved["0"] is first
        assert len(saved) < 8
    pages.keep(np.arange(5000, 8000))
    for parts, size in (saved, 9202), (pages.save(), 3002):
        restored = PageTable(10**6, 10)
        restored.restore(parts)
        assert len(restored) == size
        assert restored.names[restored.find("site", "/7000")] == "/7000"


def test_a_partition_keeps_to_its_page_limit_and_lets_new_pages_in():
    inputs = [{"log": []}]
    tasks = Tasks(settings_with(max_pages=20), inputs)
    for day in range(0, 12, 3):
        deliver(tasks, inputs, [(day * DAY + n, "site", 1, f"/{day}-{n}") for n in range(30)])
        deliver(tasks, inputs, [((day + 2) * DAY + n, "site", n, "/") for n in range(5)])
        saved = PageTable(20, 1)
        saved.restore(under("pages", tasks.stores[0].load()))
        assert len(saved) <= 22
    pages = tasks.aggregator.snapshot().pages("site")
    assert OTHER in pages
    assert any(page.startswith("/9-") for page in pages)
