"""Every format gives the same clicks, however its bytes arrive."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from navtropy.errors import NavtropyError
from navtropy.times import SECOND
from tests.support.logs import (
    AGENT,
    FORMATS,
    START,
    Click,
    clicks_of,
    read,
    reader,
    request,
    values,
)

REQUESTS = [(START + n, n % 3, page) for n, page in enumerate(["/", "/a", "/b/", "/a", "/c"])]


def expected(form):
    return [
        Click(second * SECOND, form.site, form.user.format_map(values(second, user, page)), page)
        for second, user, page in REQUESTS
    ]


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    "saved",
    [
        lambda data: data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data.rstrip(b"\n"),
        lambda data: data.replace(b"\n", b"\n\n \n\0\0\0"),
    ],
    ids=["plain", "crlf", "byte-order mark", "blank lines and NULs"],
)
def test_a_format_is_read_without_options(name, saved):
    form = FORMATS[name]
    assert read(saved(form.write(REQUESTS)), log_format=form.log_format) == (expected(form), {})


@pytest.mark.parametrize("name", FORMATS)
def test_a_torn_line_costs_only_itself(name):
    form = FORMATS[name]
    lines = form.lines(REQUESTS)
    whole = expected(form)
    for cut in range(1, len(lines[2]) - 1, 3):
        data = form.header.encode() + b"".join([*lines[:2], lines[2][:cut], b"\n", *lines[3:]])
        clicks, dropped = read(data, log_format=form.log_format)
        assert clicks[:2] + clicks[-2:] == whole[:2] + whole[3:]
        assert len(clicks) + sum(dropped.values()) == 5
        # What is left of a line may be a whole record, but never of another page.
        assert {click.page for click in clicks[2:-2]} <= {"/b/"}


@pytest.mark.parametrize("tear", ["GET /a", "200 5", "Mozilla", "Nov"])
def test_a_line_that_runs_into_the_next_is_refused(tear):
    first = request("/a")
    clicks, dropped = read(first[: first.index(tear) + len(tear)] + request("/b"))
    assert (clicks, sum(dropped.values())) == ([], 1)


_LINES = [
    *(line for form in FORMATS.values() for line in form.write(REQUESTS[:2]).splitlines()),
    *(b"#Fields: date time c-ip cs-uri", b"2023-11-14 10:00:00 192.0.2.1 /w", b"junk", b",,"),
]


@given(st.lists(st.sampled_from(_LINES), max_size=60), st.integers(1, 9))
def test_cuts_and_restarts_change_nothing(lines, size):
    clicks, dropped, context = [], {}, None
    for start in range(0, len(lines), size):
        resumed = reader(context)
        batch = resumed.read(b"\n".join(lines[start : start + size]) + b"\n")
        context = json.loads(json.dumps(resumed.context()))
        clicks += clicks_of(batch)
        dropped = batch.dropped + type(batch.dropped)(dropped)
    assert (clicks, dict(dropped)) == read(*lines)


def test_w3c_fields_may_change_often():
    pair = [
        "#Fields: date time c-ip cs-uri-stem",
        "2023-11-14 10:00:00 192.0.2.1 /a",
        "#Fields: cs-uri-stem c-ip time date",
        *["/b 192.0.2.1 10:00:01 2023-11-14"] * 40,
    ]
    clicks, dropped = read(*pair * 50)
    assert [click.page for click in clicks] == (["/a"] + ["/b"] * 40) * 50
    assert not dropped


def test_the_saved_context_holds_only_known_column_names():
    stream = reader()
    stream.read(b"user,ann@example.com,page,ts\nbob,x,/a,1700000000\n")
    assert stream.context()["header"]["columns"] == ["user", "", "page", "ts"]


@pytest.mark.parametrize(
    "text",
    [
        "USER;Page;TS\nu1;/a;1700000000",
        'sep=;\n"user";"page";"ts"\n"u1";"/a";"2023-11-14 22:13:20"\n;;\n',
        "User ID | URL | Timestamp\nu1 | /a | 2023/11/14 22:13:20 UTC",
        ",user,page,ts,,\n0,u1,/a,1700000000000,,\n,,,,,\n,user,page,ts,,",
        "Visitor,Path,Event Type,Created At\nu1,/a,1.0,14 Nov 2023 22:13:20",
        "visitor,path,date,time\nu1,/a,2023-11-14,22:13:20",
        'user,title,page,ts,status\nu1,"a ""b"", c",/a,1700000000,active',
        "# exported today\n# user,page,ts\nu1,/a,1700000000",
        '{"User": "u1", "PAGE": "\\/a", "Ts": 1.7E9}',
        'Nov 14 22:13:20 web app[7]: {"user":"u1","page":"/a","ts":"1700000000"}',
    ],
)
def test_events_saved_in_other_ways(text):
    assert read(text) == ([Click(START * SECOND, "default", "u1", "/a")], {})


def test_a_title_above_the_header_is_one_drop():
    clicks, dropped = read("Clicks, November,", "", "user,page,ts", "u1,/a,1700000000")
    assert (len(clicks), dropped) == (1, {"malformed": 1})


@pytest.mark.parametrize("row", ["u1,/a", "u1,/a,b,1700000000", '"u1,/a,1700000000', '"u"1,/a,1'])
def test_a_row_whose_cells_have_shifted_is_refused(row):
    clicks, dropped = read("user,page,ts", row, "u2,/b,1700000000")
    assert ([click.user for click in clicks], dropped) == (["u2"], {"malformed": 1})


@pytest.mark.parametrize("time", ["20270102", "202701021000", "46389", "46389.41667", '"46389,5"'])
def test_a_date_never_passes_for_a_time_of_1970(time, caplog):
    rows = "user,page,ts", f"u1,/a,{time}", "u1,/b,1700000000", f"u1,/a,{time}"
    assert read(*rows)[1] == {"ambiguous_time": 2}
    assert "input.time_format" in caplog.text
    assert len(read(*rows, time_format="%s")[0]) == 3


def test_a_stream_that_counts_seconds_from_zero_has_no_dates():
    stream = reader()
    stream.read(b"user,page,ts\nu1,/a,0.5\n")
    assert len(reader(stream.context()).read(b"u1,/a,46389.41667\nu1,/a,20270102\n").times) == 2


def test_null_is_not_a_user():
    rows = [f"{user},/a,1700000000" for user in ("NULL", "\\N", "", "n/a", "#N/A", "Nina", "42.0")]
    clicks, dropped = read("user,page,ts", *rows)
    assert ([click.user for click in clicks], dropped) == (["Nina", "42"], {"no_user": 5})


def test_an_event_ignores_every_other_key():
    others = {"status": 500, "type": "x", "host": "h", "user_agent": "bot", "ip": "::1", "_ts": 1}
    event = {"user": 7, "page": "https://x.example/a.css", "ts": START, **others, "n": {"user": 8}}
    assert read(json.dumps(event)) == ([Click(START * SECOND, "default", "7", "/a.css")], {})
    assert read(json.dumps(event | {"user": None, "user_id": 9})) == ([], {"no_user": 1})


@pytest.mark.parametrize("user", ["null", "true", '""', "[1]", '{"a":1}'])
def test_a_user_is_a_string_or_a_number(user):
    assert read(f'{{"user":{user},"page":"/","ts":1}}') == ([], {"no_user": 1})


def test_mapped_fields_may_be_nested():
    event = {
        "who": {"ids": ["u1", "u2"]},
        "v": {"at": START, "to": "/a"},
        "url": "/b",
        "status": "x",
    }
    fields = {"user": "who.ids", "page": "v.to", "time": "v.at", "status": ""}
    assert read(json.dumps(event), fields=fields)[0] == [
        Click(START * SECOND, "default", "u1", "/a")
    ]


def test_the_request_line_gives_the_page_unless_another_field_is_chosen():
    line = json.dumps({"ip": "::1", "time": START, "request": "GET /a HTTP/2", "uri": "/b"})
    assert read(line)[0][0].page == "/a"
    assert read(line, fields={"page": "uri"})[0][0].page == "/b"
    assert read(line.replace("GET /a HTTP/2", "/c").replace("uri", "x"))[0][0].page == "/c"


def test_deep_nesting_is_refused():
    def nested(depth):
        return '{"user":1,"page":"/","ts":1,"x":' + "[" * depth + "]" * depth + "}"

    clicks, dropped = read(nested(60), nested(200_000))
    assert (len(clicks), dropped) == (1, {"malformed": 1})


_HEAD = "192.0.2.1 - - [14/Nov/2023:22:13:20 +0000]"


@pytest.mark.parametrize(
    ("line", "page", "user"),
    [
        (f'{_HEAD} "GET /a" 200 -', "/a", "192.0.2.1"),
        (f'{_HEAD} "GET /a b HTTP/1.0" 200 1 "only a referrer"', "/a b", "192.0.2.1"),
        (rf'{_HEAD} "GET /\"q\" HTTP/2" 200 1 "\\" "A \"B\" \\"', '/"q"', '192.0.2.1 A "B" \\'),
        (rf'{_HEAD} "GET /\xC3\xA9\x22 HTTP/1.1" 200 1 "-" "\xFF"', '/é"', r"192.0.2.1 \xff"),
        (f'{_HEAD} "GET /\xe9 HTTP/1.1" 200 1'.encode("latin-1"), "/%E9", "192.0.2.1"),
        (_HEAD.replace("- -", "- Ann Lee") + ' "GET /a HTTP/1.1" 200 1', "/a", "192.0.2.1"),
        (_HEAD.replace("- -", "ident ann") + ' "GET /a HTTP/1.1" 200 1', "/a", "192.0.2.1"),
        (f'{_HEAD} "GET /a HTTP/1.1" 200 1 "-" "A" rt=0.1 "x y"', "/a", "192.0.2.1 A"),
    ],
)
def test_access_logs_as_servers_write_them(line, page, user):
    assert read(line) == ([Click(START * SECOND, "default", user, page)], {})


@pytest.mark.parametrize(
    ("log_format", "line"),
    [
        (
            "log_format main  '$remote_addr $time_local $status '  # why\n"
            '                 \'"$request" $upstream_addr "$http_user_agent"\';',
            '192.0.2.1 14/Nov/2023:23:13:20 +0100 200 "GET /a HTTP/1.1" a:1, b:2 "{}"',
        ),
        (
            r"$msec\t$remote_addr\t$request\t$status\t$http_user_agent",
            "1700000000.000\t192.0.2.1\tGET /a HTTP/1.1\t200\t{}",
        ),
        (
            """log_format j escape=json '{"t":"$time_iso8601","a":"${remote_addr}",'
            '"u":"$uri$is_args$args","b":"$http_user_agent"}';""",
            '{{"t":"2023-11-14T22:13:20+00:00","a":"192.0.2.1","u":"/a?x=1","b":"{}"}}',
        ),
        (
            r'LogFormat "%h %l %u %t \"%r\" %>s %O %D \"%{User-Agent}i\"" timed',
            _HEAD + ' "GET /a HTTP/1.1" 200 1 77 "{}"',
        ),
        (
            '%a %{%Y-%m-%d %T}t.%{msec_frac}t %{%z}t %m %U%q %>s "%{User-agent}i"',
            '192.0.2.1 2023-11-14 17:13:20.000 -0500 GET /a?x 200 "{}"',
        ),
    ],
)
def test_a_pasted_format(log_format, line):
    click = Click(START * SECOND, "default", f"192.0.2.1 {AGENT}", "/a")
    assert read(line.format(AGENT), "junk", log_format=log_format) == ([click], {"malformed": 1})


@pytest.mark.parametrize(
    ("log_format", "cause"),
    [
        ("$remote_addr $request", "lacks a time"),
        ("%h %t", "lacks a request"),
        ("$msec $request", "lacks a client"),
        ("combined", "lacks a time"),
        ("$msec$remote_addr $request", "nothing between"),
        ("log_format main '$msec", "paste the whole"),
    ],
)
def test_a_pasted_format_that_cannot_work_is_refused(log_format, cause):
    with pytest.raises(NavtropyError, match=cause):
        reader(log_format=log_format)
