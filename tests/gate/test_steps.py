"""The log of steps, against a plain walk."""

import numpy as np

from navtropy.arrays import joined
from navtropy.counts import steps
from navtropy.counts.transitions import FIRST_LINK, TRANSITION
from navtropy.times import SECOND
from tests.support.feeding import through_bytes


def walks(count):
    """One transition a second, in ten sessions that take turns."""
    rows, numbers = np.zeros(count, TRANSITION), np.arange(count)
    rows["time"], rows["user"], rows["flags"] = numbers * SECOND, 1, FIRST_LINK
    rows["session"], rows["step"] = numbers % 10 + numbers // 100 * 10, numbers // 10 % 10
    rows["source"], rows["target"] = numbers % 7, numbers % 7 + 1
    return rows


def test_it_keeps_the_latest_steps_with_their_waits_through_saving_and_renumbering(monkeypatch):
    monkeypatch.setattr(steps, "CHUNK", 16)
    rows, log = walks(330), steps.StepLog(100, [])
    for batch in np.array_split(rows, 7):
        log.add(batch)
    saved, log = through_bytes(log.save()), steps.StepLog(100, [])
    log.restore(saved)
    log.renumber(np.arange(8, dtype=np.int32)[::-1])
    kept, wanted = joined(log.chunks()), rows[rows["time"] >= log.complete_from]
    assert 100 <= len(kept) < 132
    assert kept["time"].tolist() == wanted["time"].tolist()
    assert kept["target"].tolist() == (7 - wanted["target"]).tolist()
    assert kept["wait"].tolist() == np.where(wanted["step"] > 0, 10, 0).tolist()

    log.rewind(300 * SECOND)
    assert joined(log.chunks()).tolist() == kept[kept["time"] <= 300 * SECOND].tolist()
