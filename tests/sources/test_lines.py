import gzip
import io
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from navtropy.sources import lines
from navtropy.sources.content import Content
from navtropy.sources.lines import MAX_LINE, LineCutter, read_chunks

TEXT = b"".join(b"line %d\n" % random.Random(n).getrandbits(60) for n in range(20_000))


def read(data, size=lines.CHUNK):
    chunks = list(read_chunks(io.BytesIO(data).read, "file", size))
    assert all(chunk.data.endswith(b"\n") for chunk in chunks if chunk.data)
    return b"".join(c.data for c in chunks), sum((c.dropped for c in chunks), Counter())


@given(st.lists(st.integers(0, 20), max_size=20), st.integers(1, 50), st.booleans())
def test_lines_are_the_same_wherever_the_reads_fall(lengths, size, packed):
    written = [bytes([65 + n]) * length for n, length in enumerate([*lengths, 3])]
    data = b"\n".join(written)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "MAX_LINE", 10)
        text, dropped = read(gzip.compress(data) if packed else data, size)
    assert text == b"".join(line + b"\n" for line in written if len(line) <= 10)
    assert dropped == Counter(line_too_long=sum(length > 10 for length in lengths))


def test_an_endless_line_is_one_drop_and_is_not_kept():
    cutter = LineCutter("file")
    chunks = [cutter.cut(b"x" * (MAX_LINE // 2)) for _ in range(10)]
    assert sum(chunk.dropped.total() for chunk in chunks) == 1
    assert cutter.waiting == b""
    assert cutter.cut(b"x\nB\n").data == b"B\n"


@pytest.mark.parametrize("size", [1000, lines.CHUNK])
def test_gzip_members_and_padding(size):
    packed = gzip.compress(TEXT) + gzip.compress(b"") + gzip.compress(TEXT) + bytes(500)
    assert read(packed, size) == (TEXT * 2, {})


def test_truncated_gzip_keeps_its_whole_lines(caplog):
    packed = gzip.compress(TEXT)
    text, dropped = read(packed[: len(packed) // 2])
    assert TEXT.startswith(text)
    assert len(text) > 0.45 * len(TEXT)
    assert dropped == {"truncated": 1}
    assert "middle of its gzip data" in caplog.text


def test_damage_after_a_member_keeps_the_member(caplog):
    assert read(gzip.compress(TEXT) + b"this is not gzip at all")[0] == TEXT
    assert "damaged" in caplog.text


@pytest.mark.parametrize("step", [1, 7, 1000])
def test_gzip_is_read_as_it_grows(step):
    packed = gzip.compress(TEXT[:5000]) * 2
    arrived = []
    content = Content(lambda size: arrived.pop() if arrived else b"", "file")
    text = b""
    for start in range(0, len(packed), step):
        arrived.append(packed[start : start + step])
        text += content.read(100_000)
    assert text == TEXT[:5000] * 2
    assert not content.cut_short


def test_a_gzip_bomb_comes_out_a_chunk_at_a_time():
    packed = io.BytesIO(gzip.compress(b"a\n" * 5_000_000, 1))
    sizes = [len(chunk.data) for chunk in read_chunks(packed.read, "file", 100_000)]
    assert (max(sizes), sum(sizes)) == (100_000, 10_000_000)
