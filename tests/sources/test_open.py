import gzip
import os

import pytest

from navtropy.config.kafka import KafkaSettings
from navtropy.errors import NavtropyError
from navtropy.sources.open import open_sources
from navtropy.sources.pipe import Pipe


def opened(state, *specs, positions=None):
    return open_sources(
        list(map(str, specs)), positions=positions or {}, state=state, kafka=KafkaSettings()
    )


def text(source):
    return b"".join(chunk.data for chunk in source.poll(set()))


def test_overlapping_and_changed_names_count_a_line_once(tmp_path):
    log = tmp_path / "access.log"
    log.write_text("A\n")
    sources = opened(tmp_path, log, tmp_path / "*.log", "http")
    assert list(sources) == ["files", "http"]
    assert text(sources["files"]) == b"A\n"
    log.rename(f"{log}.1")
    log.write_text("B\n")
    positions = {"files": sources["files"].position()}
    assert text(opened(tmp_path, f"{log}.1", log, positions=positions)["files"]) == b"B\n"


def test_a_name_that_looks_like_a_glob(tmp_path):
    log = tmp_path / "site[1]" / "access[1].log"
    log.parent.mkdir()
    log.write_text("A\n")
    assert text(opened(tmp_path, log)["files"]) == b"A\n"


@pytest.mark.parametrize(
    ("spec", "message"), [("/", "is a folder"), ("", "a source is"), ("s3://b/k", "a source is")]
)
def test_what_is_not_a_source_is_refused(tmp_path, spec, message):
    with pytest.raises(NavtropyError, match=message):
        opened(tmp_path, spec)


def test_a_pipe_waits_for_half_a_line_until_it_closes():
    reading, writing = os.pipe()
    pipe = Pipe(reading, "stdin")
    assert text(pipe) == b""
    os.write(writing, b"A\nB")
    assert text(pipe) == b"A\n"
    os.close(writing)
    assert text(pipe) == b"B\n"
    assert not pipe.streams()["stdin"].behind


def test_a_pipe_may_carry_gzip():
    reading, writing = os.pipe()
    os.write(writing, gzip.compress(b"A\n"))
    assert text(Pipe(reading, "stdin")) == b"A\n"


def test_a_named_pipe_outlasts_its_writers(tmp_path):
    path = tmp_path / "fifo"
    os.mkfifo(path)
    (pipe,) = opened(tmp_path, path).values()
    for line in b"A\n", b"B\n":
        path.write_bytes(line)
        assert text(pipe) == line
