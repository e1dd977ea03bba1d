"""An event that is delivered twice under one id counts once."""

import json

import numpy as np
import pytest

from navtropy.clicks.batch import CLICK
from navtropy.clicks.dictionary import PageDictionary
from navtropy.clicks.marks import HAS_ID
from navtropy.config.settings import Settings, load_settings
from navtropy.outputs import exports
from navtropy.runtime.file_run import FileRun
from navtropy.runtime.messages import OrderedClicks
from navtropy.sessions import duplicates
from navtropy.sessions.duplicates import WINDOW, Duplicates
from navtropy.times import DAY, NEVER, SECOND
from tests.support.feeding import live_pipeline, status_of, through_bytes
from tests.support.logs import FORMATS, START, reader
from tests.support.topics import Tasks


def event(second, page, event_id, user="ann"):
    line = {"user": user, "page": page, "ts": START + second, "event_id": event_id}
    return json.dumps(line).encode() + b"\n"


def analyzed(tmp_path, data):
    (tmp_path / "in").write_bytes(data)
    return FileRun([tmp_path / "in"], Settings(), quick=True)


@pytest.mark.parametrize("name", ["posthog", "posthog-csv", "mixpanel", "amplitude", "umami"])
def test_an_exports_own_id(tmp_path, name):
    visit = [(START, 1, "/"), (START + 9, 1, "/a"), (START + 20, 1, "/")]
    status = analyzed(tmp_path, FORMATS[name].write(visit + visit[:2])).status()
    assert (status.clicks, status.dropped) == (3, {"duplicate": 2})


@pytest.mark.parametrize(
    ("second", "is_copy"),
    [
        (event(40, "/", "first"), True),
        (event(WINDOW // SECOND, "/", "first"), True),
        (event(WINDOW // SECOND + 1, "/", "first"), False),
        (event(0, "/", "first", user="bo"), False),
        (event(0, "/other", "first"), False),
        (event(0, "/", None), False),
        (event(1, "/", 7), True),
        (event(40, "/", 7), False),
    ],
)
def test_what_is_a_copy(tmp_path, second, is_copy):
    data = event(0, "/", "first") + event(0, "/", None) + event(1, "/", 7) + second
    assert analyzed(tmp_path, data).status().clicks == 4 - is_copy


def test_a_copy_that_comes_after_a_restart(tmp_path):
    saved = None
    for data in (event(0, "/", "a"), event(9000, "/b", "b"), event(0, "/", "a")):
        pipeline, pages = live_pipeline(), PageDictionary()
        if saved:
            pipeline.restore(saved)
        rows = pages.number(reader().read(data))
        pipeline.count(OrderedClicks(rows, pages, int(rows["time"].max())))
        saved = through_bytes(pipeline.save())
    assert (status_of(pipeline).clicks, status_of(pipeline).dropped) == (2, {"duplicate": 1})


def test_workers_agree_with_analyze_when_copies_go_to_other_partitions(tmp_path, monkeypatch):
    monkeypatch.setattr("navtropy.runtime.group.transition_sender._SUMMARY_BYTES_PER_SECOND", 1e18)
    rng, inputs = np.random.default_rng(0), [{"log": []} for _ in range(3)]
    server = {"group": "g", "sources": ["clicks"], "hold_seconds": 0}
    tasks = Tasks(load_settings(None, server=server), inputs)
    lines = [event(n, f"/p{rng.integers(5)}", f"e{n}", f"u{rng.integers(9)}") for n in range(300)]
    later = [event(9000 + n, "/", None, "later") for n in range(30)]
    for delivery in (lines[:200], lines[101:], lines[::7], later):
        tasks.restart()
        for number, streams in enumerate(inputs):
            streams["log"].append(b"".join(delivery[number::3]))
        for _ in range(4):
            tasks.step()

    def links(snapshot):
        rows = exports.edges(snapshot, ["default"])
        return sorted(row for row in rows if row[1].startswith("/p"))

    assert links(tasks.aggregator.snapshot()) == links(analyzed(tmp_path, b"".join(lines)).links())
    assert tasks.aggregator.status(tasks.aggregator.reading()).dropped == {"duplicate": 99 + 43}


def with_ids(ids, time):
    rows = np.zeros(len(ids), CLICK)
    rows["agent_or_id"], rows["time"], rows["marks"] = ids, time, HAS_ID
    return rows


def test_ids_are_kept_only_so_many_and_so_long(monkeypatch):
    monkeypatch.setattr(duplicates, "MAX_IDS", 40)
    monkeypatch.setattr(duplicates, "_GENERATION", 10)
    known = Duplicates()
    assert len(known.remove(with_ids(range(1000), 0), NEVER)) == 1000
    assert not len(known.remove(with_ids(range(960, 1000), 0), DAY))
    assert sum(len(part.arrays["keys"]) for part in known.save().values()) <= 60
    known.remove(with_ids([], 0), 2 * DAY + 1)
    assert not known.save()
