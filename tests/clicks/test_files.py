"""Whole files: containers, refusals, and `navtropy check`."""

import bz2
import gzip
import io
import os
import threading
import tomllib
import tracemalloc
from collections import Counter
from datetime import datetime

import polars as pl
import pytest

from navtropy.clicks.files import read_file
from navtropy.commands import check
from navtropy.config.input import InputSettings
from navtropy.errors import NavtropyError
from navtropy.times import SECOND
from tests.support.logs import FORMATS, KEY, START, Click, clicks_of, read, request

EVENT = b'{"user":"u1","page":"/a","ts":1700000000}\n'
CLICK = Click(START * SECOND, "default", "u1", "/a")


@pytest.fixture
def file(tmp_path):
    def write(data):
        (tmp_path / "in[1]").write_bytes(data)
        return tmp_path / "in[1]"

    return write


def whole(path, **settings):
    batches = list(read_file(path, InputSettings(**settings), KEY, keep_ids=True))
    clicks = [click for batch in batches for click in clicks_of(batch)]
    return clicks, sum((batch.dropped for batch in batches), Counter())


def parquet(**columns):
    buffer = io.BytesIO()
    pl.DataFrame(columns).write_parquet(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        EVENT,
        gzip.compress(EVENT),
        parquet(user=["u1"], page=["/a"], ts=[START * 1000], blob=[b"\xff"]),
        parquet(
            UserId=[b"u1"], properties=[{"path": "/a"}], time=[datetime(2023, 11, 14, 22, 13, 20)]
        ),
    ],
    ids=["plain", "gzip", "parquet", "nested parquet"],
)
def test_containers_are_told_by_content(file, data):
    sizes = []
    assert whole(file(data)) == ([CLICK], {})
    list(read_file(file(data), InputSettings(), KEY, progress=sizes.append))
    assert sum(sizes) == len(data)


def test_standard_input_and_pipes(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(EVENT))))
    assert whole("-") == ([CLICK], {})
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[EVENT], daemon=True).start()
    assert whole(pipe) == ([CLICK], {})


def test_an_empty_rotated_file_is_no_error(file):
    assert whole(file(b"")) == whole(file(b"user,page,ts\n")) == ([], {})


def test_drops_before_the_first_click_are_counted(file):
    data = (b"x" * 999 + b"\n") * 5000 + b"y" * 2_000_000 + b"\n" + EVENT
    assert whole(file(data)) == ([CLICK], {"malformed": 5000, "line_too_long": 1})


@pytest.mark.parametrize(
    ("filler", "dropped"), [(b"x", {"line_too_long": 1}), (b" " * 15 + b"\n", {})]
)
def test_a_gzip_file_that_expands_hugely(file, filler, dropped):
    member = gzip.compress(filler * ((16 << 20) // len(filler)))
    path = file(gzip.compress(EVENT) + member * 24 + gzip.compress(b"\n" + EVENT))
    read(EVENT)
    tracemalloc.start()
    try:
        assert whole(path) == ([CLICK] * 2, dropped)
        assert tracemalloc.get_traced_memory()[1] < 100 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (EVENT.decode().encode("utf-16"), "UTF-16"),
        (bz2.compress(EVENT), "compressed"),
        (b"PK\x03\x04", "workbook"),
        (b"PAR1 and no more", "not a readable Parquet"),
        (parquet(a=[1]), "input.fields"),
        (b'[["u1","/a",1700000000]]', "not objects"),
        (b'{"user":{"0":"u1"},"page":{"0":"/a"},"ts":{"0":1700000000}}', 'orient="records"'),
        (b"user,page,ts\nu1,/a,20270102\n", "20270102, which may be dates"),
        (b"user,page,ts\nu1,/a,01/02/2024 10:00\n", "'01/02/2024 10:00'.*input.time_format"),
        (b"user,page,ts\nu1,/a,45244.92593\n", "spreadsheet"),
        (b"wer,wo,wann\nu1,/a,1\n", "'wer', 'wo', 'wann'.*input.fields"),
        (b"user,wo,ts\nu1,/a,1\n", "hold the page: name it in input.fields.page$"),
        (EVENT.replace(b"}", b",}"), "not valid JSON"),
        (b"u1,/a,1700000000\n", "header row"),
        (b"user,page,ts\n1.23E+15,/a,1700000000\n", "format the column as text"),
        (EVENT.replace(b"user", b"who"), "'who'.*input.fields.user"),
        (EVENT.replace(b"ts", b"when"), "input.fields.time"),
        (EVENT.replace(b"1700000000", b"4700000000"), "five years"),
        (b"192.0.2.1|today|/a\n", "input.log_format"),
        (b"x" * 2_000_000, "under 1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_cause(file, data, cause):
    with pytest.raises(NavtropyError, match=cause) as refusal:
        whole(file(data))
    assert "\n" not in str(refusal.value)


def test_a_missing_file_or_a_folder(tmp_path):
    for path in (tmp_path / "missing", tmp_path):
        with pytest.raises(NavtropyError, match="cannot read"):
            whole(path)


@pytest.mark.parametrize(
    ("name", "shown"),
    [("caddy", "Caddy JSON"), ("iis", "W3C"), ("csv", "CSV"), ("combined", "combined access log")],
)
def test_check_shows_the_format_fields_drops_and_pages(file, capsys, name, shown):
    data = FORMATS[name].write([(START, 1, "/[bold]cart")]) + b"torn \x1b[2J line\n"
    check.check(file(data))
    output = capsys.readouterr().out
    for part in (shown, "2023-11-14T22:13:20", "/[bold]cart", "malformed", "torn %1B[2J line"):
        assert part in output


def test_check_suggests_a_rule_that_works(file, capsys):
    urls = [f"/shop/{n}/tag.s/t{n}" for n in range(300)] + [f"/item/p{n}" for n in range(120)] * 9
    path = file("\n".join(map(request, urls)).encode())
    check.check(path)
    output = capsys.readouterr().out
    rules = tomllib.loads(output[output.index("[[input.rules]]") :])["input"]["rules"]
    assert len({click.page for click in whole(path, rules=rules)[0]}) == 121


def test_check_fails_without_a_click(file, capsys):
    with pytest.raises(NavtropyError, match="dropped as bot"):
        check.check(file(request(agent="curl/8").encode()))
    assert "input.keep_bots" in capsys.readouterr().out
