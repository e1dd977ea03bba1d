"""One process and a group learn the same families and segments as a file run."""

import pytest

from navtropy.runtime.file_run import FileRun
from navtropy.runtime.results import CheckpointStatus
from navtropy.runtime.single_process import LocalTask
from navtropy.simulation.access.render import AccessRenderer
from navtropy.simulation.access.scenario import AccessScenario
from navtropy.simulation.access.traffic import requests
from navtropy.simulation.scenario import MONDAY, Episode
from navtropy.state.part import under
from navtropy.times import HOUR
from tests.support.topics import Tasks, opener, settings_with

START = MONDAY + 14 * HOUR
SHOP = AccessScenario(start=START, duration=HOUR, episodes=(Episode("release", START, HOUR),))


@pytest.fixture(scope="module")
def log():
    return b"".join(map(AccessRenderer(SHOP).json, requests(SHOP)))


def learned(parts):
    saved = under("aggregator", parts)
    families = [name for _, name, _ in saved["families/members"].meta["families"]]
    return sorted(families), sorted(name for _, name in saved["segments"].meta["names"])


EXPECTED = (["/products/*", "/stories/*"], ["release 2.4.1", "release 2.5.0"])


def test_a_file_run(log, tmp_path):
    (tmp_path / "log").write_bytes(log)
    assert learned(FileRun([tmp_path / "log"], settings_with()).pipeline.save()) == EXPECTED


def test_one_process(log):
    task = LocalTask(settings_with(), opener({"log": [log]}), {})
    task.step(CheckpointStatus())
    assert learned(task.checkpoint().parts) == EXPECTED


def test_a_group(log):
    lines = log.splitlines(keepends=True)
    tasks = Tasks(settings_with(), [{"log": [b"".join(lines[n::2])]} for n in range(2)])
    for _ in range(4):
        tasks.step()
    assert learned(tasks.stores[-1].load()) == EXPECTED
