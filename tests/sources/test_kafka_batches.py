"""Our decoder of record batches, against the library's."""

import os
import random
import subprocess
import sys

import pytest

from navtropy.sources.kafka import batches
from navtropy.sources.lines import MAX_LINE
from tests.support.kafka_batches import (
    CODECS,
    SCHEMA,
    batch,
    check_fetch,
    marker,
    oracle,
    ours,
)
from tests.support.needs import ROOT


def plain(base, *values, **options):
    return batch(base, [(n, b"user", value, []) for n, value in enumerate(values)], **options)


@pytest.mark.parametrize("chunk", [batches.CHUNK, 100])
def test_fetches_of_every_shape_give_what_the_library_gives(monkeypatch, chunk):
    monkeypatch.setattr(batches, "CHUNK", chunk)
    for seed in range(150):
        check_fetch(seed + chunk)


@pytest.mark.parametrize("codec", CODECS)
def test_a_fetch_that_begins_and_ends_inside_batches(codec):
    values = [letter.encode() * 99 for letter in "ABCDE"]
    first, second = plain(10, *values[:3], codec=codec), plain(13, *values[3:], codec=codec)
    assert first[22] & 7 == codec
    lines, _, next_offset, damaged = ours(first + second[:-1], 11, [])
    assert (lines.split(), next_offset, damaged) == (values[1:3], 13, False)


def test_a_producer_is_read_again_after_its_abort():
    log = plain(0, b"no", producer=7) + plain(1, b"A", producer=8) + marker(2, 7, commit=False)
    log += plain(3, b"B", producer=7) + marker(4, 7, commit=True)
    assert ours(log, 0, [(0, 7)]) == (b"A\nB\n", {}, 5, False)


def test_a_marker_that_compaction_has_emptied_is_passed():
    log = batch(0, [], producer=7, control=True, last_delta=0) + plain(1, b"A")
    assert ours(log, 0, []) == (b"A\n", {}, 2, False)


def test_the_shapes_of_values():
    values = [SCHEMA + b'{"a":1}', SCHEMA + b"\x02Avro\n\x04", b'[{"a":2},\n {"a":3}]', None]
    lines, dropped, *_ = ours(plain(0, *values, b"x" * (MAX_LINE + 1), b"A"), 0, [])
    assert lines.split() == [b'{"a":1}', b'{"a":2}', b'{"a":3}', b"A"]
    assert dropped == {"binary_record": 1, "empty_record": 1, "line_too_long": 1}


@pytest.mark.parametrize("codec", CODECS)
def test_a_flipped_bit_stops_at_its_batch_as_in_the_library(codec):
    rng, good = random.Random(codec), plain(0, b"A")
    for _ in range(30):
        bad = bytearray(plain(1, b"B" * 99, b"C", codec=codec))
        bad[rng.randrange(17, len(bad))] ^= 1 << rng.randrange(8)
        fetch = good + bad + plain(3, b"D"), 0, []
        assert ours(*fetch) == oracle(*fetch) == (b"A\n", {}, 1, True)


@pytest.mark.parametrize("length", [-(1 << 31), -12, 0, 48])
def test_an_impossible_length_is_damage(length):
    bad = bytearray(plain(1, b"B"))
    bad[8:12] = length.to_bytes(4, signed=True)
    assert ours(plain(0, b"A") + bad, 0, []) == (b"A\n", {}, 1, True)


def test_damage_that_the_checksum_misses_stays_in_bounds_and_in_its_batch(tmp_path):
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "tests.support.kafka_batches", "2000"]
    assert b"no fault" in subprocess.check_output(command, env=checked, cwd=ROOT)
