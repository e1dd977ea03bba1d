"""Changing the page rules between two runs gives the counts of a run that always had them."""

from dataclasses import replace

import numpy as np
import pytest

from navtropy.errors import NavtropyError
from navtropy.outputs import exports
from navtropy.runtime.file_run import FileRun
from navtropy.runtime.naming import Naming
from navtropy.runtime.results import CheckpointStatus
from navtropy.runtime.single_process import LocalTask
from navtropy.runtime.transport import envelope
from navtropy.state.part import Part
from tests.support.feeding import through_bytes
from tests.support.oracles import json_lines
from tests.support.topics import Tasks, deliver, opener, settings_with

OLD = {"placeholders": ["id"], "rules": [{"match": "/en(/.*)", "page": r"/en/shop\1"}]}
NEW = {
    "merge_spellings": True,
    "rules": [*OLD["rules"], {"match": "/tag/[a-z]+", "page": "/tag/{name}"}],
}
URLS = ["/", "/A", "/a/", "/tag/x", "/tag/y", "/2016/05/12/hello", "/sms/+14155550132", "/en/Cart"]
_rng = np.random.default_rng(0)
CLICKS = [(20 * n, "a", int(_rng.integers(1, 40)), str(_rng.choice(URLS))) for n in range(900)]
LATER = [(30_000 + 10 * n, "later", n, "/") for n in range(1, 400)]


def counts_of(snapshot):
    site = snapshot.site("a")
    trails = np.column_stack([site.histories.contexts, site.histories.targets])
    named = ([site.pages[page] for page in trail] for trail in trails.tolist())
    histories = zip(named, (site.histories.fitted + site.histories.held_out).tolist(), strict=True)
    users = np.bincount(site.users.targets, site.users.counts).tolist()
    edges = sorted(exports.edges(snapshot, ["a"]), key=str)
    return edges, sorted(histories), dict(zip(site.pages, users, strict=True))


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    path = tmp_path_factory.mktemp("rules") / "clicks"
    path.write_text(json_lines(CLICKS))
    return counts_of(FileRun([path], settings_with(NEW)).pipeline.snapshot())


def run(settings, streams, saved, clicks):
    task = LocalTask(settings, opener(streams), saved)
    streams["log"].append(json_lines(clicks).encode())
    for _ in range(2):
        task.publisher.requests.wake()
        task.step(CheckpointStatus())
    return task, through_bytes(task.checkpoint().parts)


def test_one_process(expected):
    streams, holding = {"log": []}, settings_with(OLD)
    holding = holding.model_copy(
        update={"server": holding.server.model_copy(update={"hold_seconds": 600})}
    )
    task, saved = run(holding, streams, {}, CLICKS[:300])
    assert task.reading().held > 0
    for clicks in (CLICKS[300:600], CLICKS[600:], LATER):
        task, saved = run(settings_with(NEW), streams, saved, clicks)
    assert counts_of(task.snapshot()) == expected
    assert not any(b"4155550132" in part.to_bytes() for part in saved.values())


@pytest.mark.parametrize("released", [False, True])
def test_a_group_with_clicks_and_transitions_on_their_way(expected, monkeypatch, released):
    monkeypatch.setattr("navtropy.runtime.group.transition_sender._SUMMARY_BYTES_PER_SECOND", 1e18)
    inputs, pack = [{"log": []}, {"log": []}], envelope.pack
    with monkeypatch.context() as patch:
        if released:  # The first release wrote its rules only in the group's identity.
            patch.setattr(Naming, "to_part", lambda self: Part())
            patch.setattr(envelope, "pack", lambda *rest, naming, **meta: pack(*rest, **meta))
        tasks = Tasks(settings_with(OLD), inputs)
        deliver(tasks, inputs, CLICKS[:300])
        inputs[0]["log"].append(json_lines(CLICKS[300:450]).encode())
        tasks.step()
    assert tasks.aggregator.status(tasks.aggregator.reading()).totals.site("a").clicks < 450

    first = settings_with(OLD).input.naming() if released else None
    tasks.group = replace(tasks.group, settings=settings_with(NEW), first_naming=first)
    for clicks in (CLICKS[450:], LATER):
        tasks.restart()
        deliver(tasks, inputs, clicks)
    assert counts_of(tasks.aggregator.snapshot()) == expected


def test_a_setting_that_changes_who_users_are_is_still_refused():
    _, saved = run(settings_with(), {"log": []}, {}, CLICKS[:5])
    with pytest.raises(NavtropyError, match=r"another input\.user_cookie"):
        LocalTask(settings_with({"user_cookie": "id"}), opener({}), saved)
