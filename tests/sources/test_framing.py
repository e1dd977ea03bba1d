"""Records that are not one to a line, wherever the reads fall and whenever reading starts again."""

import csv
import io
import json
import subprocess
import sys
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from navtropy.sources import lines
from navtropy.sources.files.follower import FileFollower
from navtropy.sources.framing.layout import RecordLayout
from navtropy.sources.framing.quoted_cells import MAX_BREAKS
from navtropy.sources.lines import RecordCutter, chunks_of

EVENTS = [
    {"user": "u1", "page": page, "ts": 1_700_000_000 + n, "more": [{"a": '}]\\"{'}, [], {}]}
    for n, page in enumerate(["/", "/pricing", "/signup"])
]
_LINES = [json.dumps(event) for event in EVENTS]
DOCUMENTS = {
    "array": json.dumps(EVENTS),
    "indented array": "\ufeff// saved today\r\n" + json.dumps(EVENTS, indent=2),
    "array with a line an item": "[\n" + ",\n".join(_LINES) + ",\n]\n",
    "arrays": "\n".join(json.dumps([event]) for event in EVENTS),
    "indented objects": "\n".join(json.dumps(event, indent="\t") for event in EVENTS),
    "objects run together": "".join(_LINES),
    "carriage returns": "\r".join(_LINES) + "\r",
    "under a key": json.dumps({"page": 1, "next": None, "results": EVENTS, "sent_at": "today"}),
    "indented under a key": json.dumps({"meta": {"n": 3}, "data": EVENTS}, indent=1),
    "batches": "\n".join(json.dumps({"batch": [event]}) for event in EVENTS),
}


def cut(data, size, *, last=True):
    """As the file follower does it: a new cutter for each read, which begins where one waited."""
    text, dropped, offset, layout, skipping = b"", Counter(), 0, {}, False
    for end in range(size, len(data) + size, size):
        cutter = RecordCutter("file", RecordLayout(**layout), skipping=skipping)
        chunk = cutter.cut(data[offset:end], last=last and end >= len(data))
        assert len(cutter.waiting) <= lines.MAX_LINE
        text, dropped = text + chunk.data, dropped + chunk.dropped
        offset = min(end, len(data)) - len(cutter.waiting)
        layout, skipping = json.loads(json.dumps(vars(cutter.layout))), cutter.skipping
    return [line for line in text.decode().split("\n") if line], dropped


@pytest.mark.parametrize("name", DOCUMENTS)
@pytest.mark.parametrize("size", [1, 7, 1000])
def test_json_gives_its_objects_without_waiting_for_an_end(name, size):
    found, dropped = cut(DOCUMENTS[name].encode(), size, last=False)
    assert [json.loads(line) for line in found if "//" not in line] == EVENTS
    assert dropped.total() <= DOCUMENTS[name].count("//")


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_followed_file_is_read_once_as_it_grows(tmp_path, name):
    data, position, text = DOCUMENTS[name].encode(), None, b""
    for end in (len(data) // 2, len(data), len(data)):
        (tmp_path / "events").write_bytes(data[:end])
        follower = FileFollower([str(tmp_path / "events")], position)
        text += b"".join(chunk.data for chunk in follower.poll(set()))
        position = json.loads(json.dumps(follower.position()))
        follower.close()
    assert [json.loads(line) for line in text.split(b"\n") if line] == EVENTS


def test_an_event_with_a_list_of_its_own_stays_whole():
    event = {"data": [{"ts": 1}], **EVENTS[0]}
    for indent in (None, 1):
        assert json.loads(chunks_of(json.dumps(event, indent=indent).encode()).data) == event


@pytest.mark.parametrize("end", range(1, 50, 3))
def test_a_torn_object_costs_only_itself(end):
    found, _ = cut(f"[{_LINES[0]},\n{_LINES[1][:end]}\n{_LINES[2]}]".encode(), 9)
    assert found[0] == _LINES[0]
    assert found[-1].strip("]").endswith(_LINES[2])


@pytest.mark.parametrize("size", [1, 30, 1000])
def test_an_object_that_is_too_long_is_one_drop(monkeypatch, size):
    monkeypatch.setattr(lines, "MAX_LINE", 200)
    huge = {"a": ['{\\"' * 20, {"b": [{}, {}]}] * 4}
    found, dropped = cut(json.dumps([EVENTS[0], huge, 7, EVENTS[1]]).encode(), size)
    assert (found, dropped) == (_LINES[:2], {"line_too_long": 1, "malformed": 1})


CELL = st.text(st.sampled_from('ab,;"\n\r '), max_size=6)


@given(
    st.lists(st.tuples(CELL, CELL, CELL), max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.integers(1, 40),
)
def test_rows_match_the_csv_module(rows, delimiter, line_end, size):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=line_end, quoting=csv.QUOTE_ALL)
    writer.writerows([("user", "page", "ts"), *rows])
    found, dropped = cut(text.getvalue().encode(), size)

    def words(table):
        return [[cell.split() for cell in row] for row in table]

    assert words(csv.reader(found[1:], delimiter=delimiter)) == words(rows)
    assert not dropped


@pytest.mark.parametrize(
    "rows",
    [
        ['u1,"/a,1', 'u2,"/b",2'],
        ['u1,"/a,1', *["u2,/b,2"] * (MAX_BREAKS + 1)],
        ['u1\t"Best\t1', 'u2\t5"\t2'],
        ['u1,5" nail,1', 'u2,6",2'],
    ],
)
def test_a_stray_quote_swallows_no_row(rows):
    found, _ = cut("\n".join(["user,page,ts", *rows, ""]).encode(), 50, last=False)
    assert found[1:] == rows


def cri(output, text, is_last):
    return f"2027-01-02T10:00:00.1Z {output} {'F' if is_last else 'P'} {text}"


def docker(output, text, is_last):
    record = {"log": text + "\n" * is_last, "stream": output, "time": "2027-01-02T10:00:00.1Z"}
    return json.dumps(record, separators=(",", ":"))


@pytest.mark.parametrize("write", [cri, docker])
@pytest.mark.parametrize("size", [1, 100, 1000])
def test_a_containers_split_lines_are_joined(write, size):
    pieces = [
        ("stdout", "first", True),
        ("stdout", 'a "long\\n', False),
        ("stderr", "an error", True),
        ("stdout", " line", False),
        ("stdout", '" ends', True),
        ("stdout", "not yet", False),
    ]
    data = "".join(write(*piece) + "\n" for piece in pieces).encode()
    whole = [("stdout", "first"), ("stderr", "an error"), ("stdout", 'a "long\\n line" ends')]
    assert cut(data, size, last=False) == ([write(*line, True) for line in whole], {})
    assert len(cut(data, size)[0]) == 4


@pytest.mark.parametrize("size", [1, 1000])
def test_a_shippers_copy_of_dockers_keys_has_no_pieces(size):
    written = [docker("stdout", f"line {n}", False) for n in range(3)]
    assert cut("\n".join([*written, ""]).encode(), size, last=False) == (written, {})


def test_an_unfinished_error_holds_up_only_a_few_lines():
    pieces = [cri("stderr", "50%", False), *[cri("stdout", "a line", True)] * 40]
    assert len(cut("\n".join([*pieces, ""]).encode(), 64, last=False)[0]) == 41


_UNDER_CAPS = """
import resource, sys
from navtropy.sources.lines import chunks_of
from tests.support.logs import reader

def read(body):
    chunk = chunks_of(body)
    return len(reader().read(chunk.data).times), chunk.dropped.total()

event = b'{"user":"u1","page":"/a","ts":1700000000}'
count = (15 << 20) // (len(event) + 1)
assert read(b"[" + event + b"]") == (1, 0)
assert read((event + b"\\n") * count) == (count, 0)
usage = resource.getrusage(resource.RUSAGE_SELF)
resource.setrlimit(resource.RLIMIT_CPU, (int(usage.ru_utime + usage.ru_stime) + 5,) * 2)
assert read(b"[" + b",".join([event] * count) + b"]") == (count, 0)
assert read(b"[" + b"1," * (2 << 20) + b"1]") == (0, (2 << 20) + 1)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - usage.ru_maxrss)
"""


def test_a_large_array_takes_about_the_memory_of_lines():
    done = subprocess.run([sys.executable, "-c", _UNDER_CAPS], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) < 64 << 10  # KiB
