import gzip
import os
import random
import shutil
from collections import Counter
from pathlib import Path

import orjson
import pytest

from navtropy.errors import NavtropyError
from navtropy.sources.files import follower, logfile, watching
from navtropy.sources.files.follower import FileFollower
from navtropy.sources.lines import FIRST_CHUNK
from tests.support.processes import wait_for


@pytest.fixture(autouse=True)
def list_on_every_poll(monkeypatch):
    monkeypatch.setattr(watching, "REST", 0)


class Reader:
    """A follower that is stepped by hand, and restarted from its position."""

    def __init__(self, *specs):
        self.specs = list(map(str, specs))
        self.source = FileFollower(self.specs, None)
        self.chunks = []

    def poll(self, paused=frozenset()):
        chunks = self.source.poll(paused)
        self.chunks += chunks
        return chunks

    def drain(self):
        while self.poll() or any(p.behind for p in self.source.streams().values()):
            pass
        return self.lines

    def stop(self):
        self.position = orjson.dumps(self.source.position())
        self.source.close()

    def start(self):
        self.source = FileFollower(self.specs, orjson.loads(self.position))
        return self

    @property
    def lines(self):
        return b"".join(chunk.data for chunk in self.chunks).decode().split()


@pytest.fixture
def log(tmp_path):
    return tmp_path / "access.log"


def write(path, text):
    with Path(path).open("a") as file:
        file.write(text)


def pack(path):
    Path(f"{path}.gz").write_bytes(gzip.compress(Path(path).read_bytes(), 1))
    Path(path).unlink()


def numbered(count, prefix="line"):
    return "".join(f"{prefix}{n}\n" for n in range(count))


@pytest.mark.parametrize("moved", ["access.log.1", "anything", "old/access.log"])
def test_rename_rotation(log, moved):
    (log.parent / "old").mkdir()
    write(log, "A\n")
    reader = Reader(log)
    reader.drain()
    moved = log.rename(log.parent / moved)
    write(log, "C\n")
    write(moved, "B\n")
    assert reader.drain() == ["A", "B", "C"]
    a, b, c = (chunk.stream for chunk in reader.chunks)
    assert a == b != c


def test_copytruncate_to_a_longer_file_with_lines_only_in_the_copy(log):
    write(log, "A\n")
    reader = Reader(log)
    reader.drain()
    write(log, "B\n")
    shutil.copy(log, f"{log}.1")
    log.write_text("C\nD\nE\n")
    assert reader.drain() == list("ABCDE")


@pytest.mark.parametrize("shared", [0, 1, 40])
def test_a_reused_inode_is_read_from_its_start(log, shared):
    write(log, numbered(shared) + "A\n")
    reader = Reader(log)
    first = reader.drain()
    reader.stop()
    log.write_text(numbered(shared) + "B\nC\n")
    assert reader.start().drain() == first + log.read_text().split()


@pytest.mark.parametrize("glob", ["", "*"])
def test_two_rotations_while_stopped(log, glob):
    write(log, "A\n")
    reader = Reader(f"{log}{glob}")
    reader.drain()
    reader.stop()
    write(log, "B\n")
    pack(log.rename(f"{log}.2"))
    write(f"{log}.1", "C\n")
    write(log, "D\n")
    assert reader.start().drain() == list("ABCD")


@pytest.mark.parametrize(
    "rotated", ["access.log.1", "access.log-20270102", "access-2027-01-02T10-00-00.000.log"]
)
def test_a_file_that_was_filled_and_rotated_unseen(log, rotated):
    reader = Reader(log)
    write(log.parent / rotated, "A\n")
    pack(log.parent / rotated)
    assert reader.drain() == ["A"]


def test_earlier_rotations_and_other_logs_are_left_alone(log):
    write(f"{log}.1", "#header\nold\n")
    write(log, "#header\n")
    reader = Reader(log)
    reader.drain()
    write(log.parent / "access-2.log", "#header\nother\n")
    write(f"{log}.offset", "1234\n")
    pack(Path(f"{log}.1").rename(f"{log}.2"))
    reader.stop()
    write(log, "A\n")
    assert reader.start().drain() == ["#header", "A"]


def test_a_shorter_file_with_the_same_long_preamble_is_not_a_copy(tmp_path):
    write(tmp_path / "a.log", numbered(50, "#") + numbered(1000, "a"))
    reader = Reader(tmp_path / "*.log")
    reader.drain()
    write(tmp_path / "b.log", numbered(50, "#") + numbered(20, "b"))
    assert reader.drain()[-20:] == numbered(20, "b").split()


def test_half_lines_and_a_long_one_across_restarts(log):
    write(log, "A\nhal")
    reader = Reader(log)
    for text in ("f\n", "x" * 1_500_000, "x" * 500_000, "\n" + "y" * 100_000 + "\nB\n"):
        reader.drain()
        reader.stop()
        write(log, text)
        reader.start()
    assert reader.drain() == ["A", "half", "y" * 100_000, "B"]
    assert sum((c.dropped for c in reader.chunks), Counter()) == {"line_too_long": 1}


def test_a_last_line_without_newline_counts_once_its_file_has_ended(log, monkeypatch):
    write(log, "A\nB")
    reader = Reader(log)
    log.rename(f"{log}.1")
    assert reader.drain() == ["A"]
    monkeypatch.setattr(logfile, "LINGER", -1)
    assert reader.drain() == ["A", "B"]
    pack(f"{log}.1")
    assert reader.drain() == ["A", "B"]


def test_a_writer_that_does_not_append_leaves_holes(log):
    reader = Reader(log)
    with log.open("w", buffering=1) as writer:
        for generation in "abc":
            writer.write(numbered(20_000, generation))
            reader.drain()
            os.truncate(log, 0)
    assert reader.lines == "".join(numbered(20_000, g) for g in "abc").split()


def test_a_backlog_is_behind_and_starts_small(log):
    write(f"{log}.1", numbered(200_000, "old"))
    pack(f"{log}.1")
    write(log, numbered(200_000))
    reader = Reader(f"{log}*")
    old, new = reader.source.streams()
    assert all(p.behind and p.lag for p in reader.source.streams().values())
    assert [(c.stream, len(c.data) <= FIRST_CHUNK) for c in reader.poll()] == [
        (old, True),
        (new, True),
    ]
    assert [chunk.stream for chunk in reader.poll({new})] == [old]
    assert [p.behind for p in reader.source.streams().values()] == [False, True]


def test_resuming_deep_in_a_gzip_file_takes_several_short_polls(log, monkeypatch):
    monkeypatch.setattr(logfile, "CHUNK", 10_000)
    monkeypatch.setattr(logfile, "_SKIP_PER_READ", 50_000)
    write(log, numbered(50_000))
    reader = Reader(log)
    reader.drain()
    reader.stop()
    write(log, "end\n")
    pack(log.rename(f"{log}.1"))
    assert reader.start().poll() == []
    assert reader.drain() == [*numbered(50_000).split(), "end"]


def test_descriptors_are_bounded_and_vanished_files_forgotten(tmp_path, monkeypatch):
    def descriptors():
        return len(list(Path("/dev/fd").iterdir()))

    for n in range(300):
        (tmp_path / f"web{n}").mkdir()
        write(tmp_path / f"web{n}/access.log", f"#header\nline{n}\n")
    before = descriptors()
    reader = Reader(tmp_path / "*/*.log")
    assert len(reader.drain()) == 600
    assert descriptors() <= before + watching.MAX_OPEN
    monkeypatch.setattr(logfile, "LINGER", -1)
    monkeypatch.setattr(follower, "FORGET_AFTER", -1)
    for folder in tmp_path.iterdir():
        shutil.rmtree(folder)
    wait_for(lambda: not reader.poll() and not reader.source.streams())
    assert descriptors() <= before


def test_a_file_left_out_of_one_run_keeps_its_place(tmp_path, monkeypatch):
    monkeypatch.setattr(follower, "FORGET_AFTER", -1)
    logs = [tmp_path / folder / "access.log" for folder in "AB"]
    for path in logs:
        path.parent.mkdir()
        write(path, f"{path.parent.name}\n")
    reader = Reader(*logs)
    for wanted in (logs[:1], logs):
        reader.drain()
        reader.stop()
        reader.specs = list(map(str, wanted))
        reader.start().poll()
    assert sorted(reader.drain()) == ["A", "B"]


def test_the_position_holds_no_log_text(log):
    write(log, "203.0.113.7\n")
    reader = Reader(log)
    reader.drain()
    reader.stop()
    assert b"203.0.113.7" not in reader.position


def test_a_missing_file_is_waited_for_but_a_missing_folder_is_refused(log, caplog):
    reader = Reader(log)
    assert "does not exist" in caplog.text
    write(log, "A\n")
    assert reader.drain() == ["A"]
    with pytest.raises(NavtropyError, match=r"cannot list .*nowhere: No such file"):
        Reader(log.parent / "nowhere" / "access.log")


def test_an_unreadable_file(log, monkeypatch, caplog):
    def denied(path, flags):  # Tests may run as root, whom no mode keeps out.
        raise PermissionError(13, "Permission denied")

    reader = Reader(log)
    write(log, "A\n")
    with monkeypatch.context() as patch:
        patch.setattr(os, "open", denied)
        with pytest.raises(NavtropyError, match=r"cannot read .*access.log: Permission denied"):
            Reader(log)
        reader.poll(), reader.poll()
    assert not reader.source.reachable
    assert caplog.text.count("Permission denied") == 1
    assert reader.drain() == ["A"]
    assert reader.source.reachable


@pytest.mark.parametrize("seed", range(120))
def test_random_rotations_give_every_line_once(log, seed, monkeypatch):
    """The model is the list of lines written. Copying and packing are seen half done."""
    rng = random.Random(seed)
    monkeypatch.setattr(follower, "FIRST_CHUNK", rng.choice([20, FIRST_CHUNK]))
    monkeypatch.setattr(follower, "CHUNK", 100)
    monkeypatch.setattr(watching, "MAX_OPEN", rng.choice([1, 64]))
    monkeypatch.setattr(watching, "REST", rng.choice([0, 1e9]))
    header = rng.choice(["", "#a\n#b\n"])
    written, rotations = [], 0
    write(log, header)
    reader = Reader(f"{log}{rng.choice(['', '*'])}")

    def meanwhile():
        if reader.source and rng.random() < 0.6:
            reader.poll({s for s in reader.source.streams() if rng.random() < 0.2})

    def in_two_writes(path, data):
        cut = rng.randrange(len(data) + 1)
        for piece in data[:cut], data[cut:]:
            with path.open("ab") as file:
                file.write(piece)
            meanwhile()

    def add_lines(path):
        lines = [f"L{len(written) + n}" for n in range(rng.choice([1, 1, 3, 30]))]
        written.extend(lines)
        in_two_writes(path, "".join(f"{line}\n" for line in lines).encode())

    for action in rng.choices(
        ["write", "rename", "copy", "pack", "restart"], [4, 1, 1, 1, 2], k=40
    ):
        if action == "write":
            add_lines(log)
        elif action in ("rename", "copy"):
            for n in range(rotations, 0, -1):
                for path in log.parent.glob(f"access.log.{n}"), log.parent.glob(f"*.{n}.gz"):
                    for old in path:
                        old.rename(str(old).replace(f"log.{n}", f"log.{n + 1}"))
                meanwhile()
            rotations += 1
            if action == "rename":
                add_lines(log.rename(f"{log}.1"))
            else:
                in_two_writes(Path(f"{log}.1"), log.read_bytes())
            log.write_text(header)
        elif action == "pack" and (plain := sorted(log.parent.glob("*[0-9]"))):
            path = rng.choice(plain)
            in_two_writes(Path(f"{path}.gz"), gzip.compress(path.read_bytes()))
            path.unlink()
        elif action == "restart" and reader.source:
            reader.stop()
            reader.source = None
        elif action == "restart":
            reader.start()
        meanwhile()
    if reader.source:
        reader.source._files.list_soon()
    else:
        reader.start()
    monkeypatch.setattr(watching, "REST", 0)
    assert sorted(line for line in reader.drain() if line[0] != "#") == sorted(written)
    for stream in {chunk.stream for chunk in reader.chunks}:
        text = b"".join(c.data for c in reader.chunks if c.stream == stream).decode()
        assert text.startswith(header)
        numbers = [int(line[1:]) for line in text.removeprefix(header).split()]
        assert numbers == sorted(numbers)
    reader.stop()
