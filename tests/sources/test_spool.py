import errno
import os
import random
import stat
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from navtropy.sources import idempotency
from navtropy.sources import spool as module
from navtropy.sources.spool import Spool, SpoolFull


def keyed(key, body=b""):
    return idempotency.request_key(key, body, bytes(16))


def records(spool):
    return [chunk.data for chunk in spool.poll(set())]


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir())


def test_records_come_once_and_in_order_across_a_restart(tmp_path):
    spool = Spool(tmp_path, None)
    assert spool.append(b"A") and spool.append(b"A")
    assert spool.poll({"http"}) == []
    assert spool.streams()["http"].behind
    assert records(spool) == [b"A", b"A"]
    assert not spool.streams()["http"].behind
    position = spool.position()
    spool.append(b"B")
    spool = Spool(tmp_path, position)
    spool.append(b"C")
    assert records(spool) == [b"B", b"C"]


def test_a_checkpoint_of_everything_leaves_no_record_but_remembers_keys(tmp_path):
    spool = Spool(tmp_path, None)
    spool.append(b"private record", keyed("private key"))
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {0o600}
    records(spool)
    spool.saved(spool.position(), spool.position())
    assert b"private" not in on_disk(tmp_path)
    spool = Spool(tmp_path, spool.position())
    assert not spool.append(b"private record", keyed("private key"))
    assert spool.append(b"B", keyed("other"))
    assert records(spool) == [b"B"]


def test_sealed_records_go_although_more_keep_coming(tmp_path):
    spool = Spool(tmp_path, None)
    spool.append(b"private")
    spool.seal()
    records(spool)
    spool.append(b"B")
    spool.saved(spool.position(), spool.position())
    assert b"private" not in on_disk(tmp_path)
    assert records(spool) == [b"B"]


def test_only_the_latest_keys_are_remembered(tmp_path, monkeypatch):
    monkeypatch.setattr(idempotency, "MAX_KEYS", 2)
    spool = Spool(tmp_path, None)
    assert [spool.append(b"x", keyed(key)) for key in "abacca"] == [
        True,
        True,
        False,
        True,
        False,
        True,
    ]


@pytest.mark.parametrize("lost", [1, 5, 20])
def test_a_torn_frame_was_never_accepted(tmp_path, lost):
    spool = Spool(tmp_path, None)
    spool.append(b"A", keyed("a")), spool.append(b"BBBB", keyed("b"))
    (path,) = tmp_path.glob("*.spool")
    os.truncate(path, path.stat().st_size - lost)
    spool = Spool(tmp_path, None)
    assert spool.append(b"BBBB", keyed("b"))
    assert records(spool) == [b"A", b"BBBB"]


def test_damage_is_counted_and_reading_goes_on(tmp_path, caplog):
    Spool(tmp_path, None).append(b"doomed")
    Spool(tmp_path, None).append(b"B")
    path = min(tmp_path.glob("*.spool"))
    path.write_bytes(path.read_bytes().replace(b"doomed", b"Doomed"))
    chunks = Spool(tmp_path, None).poll(set())
    assert [(c.data, c.dropped) for c in chunks] == [(b"", Counter(spool_damaged=1)), (b"B", {})]
    assert "damaged" in caplog.text


def test_damage_before_the_last_frame_is_not_taken_for_a_torn_write(tmp_path):
    spool = Spool(tmp_path, None)
    spool.append(b"doomed"), spool.append(b"B")
    (path,) = tmp_path.glob("*.spool")
    path.write_bytes(path.read_bytes().replace(b"doomed", b"Doomed"))
    assert [chunk.dropped for chunk in Spool(tmp_path, None).poll(set())] == [{"spool_damaged": 1}]


def test_a_failed_write_leaves_nothing_behind(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    spool = Spool(tmp_path, None)
    spool.append(b"A", keyed("a"))
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", full)
        spool.append(b"refused", keyed("b"))
    assert b"refused" not in on_disk(tmp_path)
    assert spool.append(b"B", keyed("b"))
    assert records(Spool(tmp_path, None)) == [b"A", b"B"]


def test_too_much_unread_is_refused_until_it_is_read(tmp_path):
    spool = Spool(tmp_path, None, limit=100)
    spool.append(bytes(100), keyed("a"))
    with pytest.raises(SpoolFull):
        spool.append(b"B", keyed("b"))
    assert not spool.append(bytes(100), keyed("a"))
    records(spool)
    assert spool.append(b"B", keyed("b"))


def test_threads_that_resend_while_it_is_read_and_trimmed(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "SEGMENT", 200)
    spool, seen = Spool(tmp_path, None), []
    with ThreadPoolExecutor(4) as pool:
        sends = [
            pool.submit(spool.append, b"%d" % (n // 2), keyed(str(n // 2))) for n in range(400)
        ]
        while not all(send.done() for send in sends) or spool.streams()["http"].behind:
            seen += records(spool)
            spool.saved(spool.position(), spool.position())
    assert sum(send.result() for send in sends) == 200
    assert sorted(map(int, seen)) == list(range(200))


@pytest.mark.parametrize("seed", range(10))
def test_either_of_two_checkpoints_can_be_resumed(tmp_path, seed):
    rng = random.Random(seed)
    spool, sent, seen = Spool(tmp_path, None), [], []
    checkpoints = [(spool.position(), [])] * 2
    for action in rng.choices(["send", "read", "save", "crash"], [3, 2, 2, 1], k=60):
        if action == "send":
            sent.append(b"%d" % len(sent))
            assert spool.append(sent[-1], keyed(sent[-1].decode()))
            assert not spool.append(b"again", keyed(rng.choice(sent).decode()))
        elif action == "read":
            seen = seen + records(spool)
        elif action == "save":
            checkpoints = [checkpoints[1], (spool.position(), seen)]
            spool.saved(checkpoints[1][0], checkpoints[0][0])
        else:
            spool.close()
            position, seen = checkpoints[1] = rng.choice(checkpoints)
            spool = Spool(tmp_path, position)
    assert seen + records(spool) == sent


def test_another_body_under_a_used_key_is_refused_even_after_a_restart(tmp_path):
    assert Spool(tmp_path, None).append(b"A", keyed("a", b"first"))
    spool = Spool(tmp_path, None)
    assert not spool.append(b"A", keyed("a", b"first"))
    with pytest.raises(idempotency.KeyReusedError):
        spool.append(b"B", keyed("a", b"second"))
