"""The scanners against libraries that do the same job, and against damaged input."""

import csv
import io
import json
import random
from datetime import UTC, datetime, timedelta, timezone

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from navtropy.config.input import InputSettings
from navtropy.formats.fields import Field
from navtropy.formats.parser import Parser, Syntaxes
from navtropy.formats.timestamps import NO_TIME, read_times
from navtropy.native.texts import Texts
from navtropy.times import HOUR, SECOND, from_datetime
from tests.support.fuzzing import SEEDS, check_batch, check_framing, damaged
from tests.support.logs import START

SYNTAXES = Syntaxes(InputSettings())
TEXT = st.text(min_size=2)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


def parse(data):
    return Parser(SYNTAXES).parse(data)


def times(*texts, **options):
    column = Texts.of([text.encode() for text in texts])
    return read_times(column, Texts.of([b""] * len(texts)), InputSettings(**options)).tolist()


@settings(max_examples=150)
@given(TEXT, TEXT, JSON, st.booleans(), st.sampled_from([(",", ":"), (" ,\t", " : ")]))
def test_json_values_match_the_encoder(user, page, noise, ascii_only, separators):
    event = {"a": noise, "user": user, "b": [noise, {"page": "x"}], "page": page, "ts": 1}
    records = parse(json.dumps(event, ensure_ascii=ascii_only, separators=separators).encode())
    assert records[Field.USER].tolist() == [user.encode()]
    assert records[Field.PAGE].tolist() == [page.encode()]


def test_json_structure_is_judged_as_orjson_judges_it():
    """Only structure is varied: the scanner is lenient about digits and the inside of strings."""
    pieces = ["{", "}", "[", "]", ",", ",", ":", '"k":', '"k":', '"s"', " 1 ", "null", "nul", " "]
    rng = random.Random(0)
    lines = [
        '{"k":' + "".join(rng.choices(pieces, k=rng.randint(0, 7))) + "}" for _ in range(60_000)
    ]

    def valid(line):
        try:
            return isinstance(orjson.loads(line), dict)
        except orjson.JSONDecodeError:
            return False

    verdicts = list(map(valid, lines))
    assert sum(verdicts) > 1000
    assert (parse("\n".join(lines).encode()).spans.kinds > 0).tolist() == verdicts


CELL = st.text(st.sampled_from('ab,;\t|"\\é '), min_size=1).map(lambda text: f"x{text}x")


@given(
    st.lists(st.tuples(CELL, CELL, CELL), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_cells_match_the_csv_module(rows, delimiter, quoting):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting)
    writer.writerows([("user", "note", "page", "ts"), *((*row, 1) for row in rows)])
    records = parse(text.getvalue().encode())
    assert records[Field.USER].tolist()[1:] == [row[0].encode() for row in rows]
    assert records[Field.PAGE].tolist()[1:] == [row[2].encode() for row in rows]


@settings(max_examples=200)
@given(st.datetimes(datetime(1974, 1, 1), datetime(2200, 1, 1)), st.integers(-14 * 60, 14 * 60))
def test_times_match_datetime(wall, minutes):
    moment = wall.replace(tzinfo=timezone(timedelta(minutes=minutes)))
    time = from_datetime(moment)
    exact = [
        moment.isoformat(),
        moment.strftime("%Y/%m/%d %H:%M:%S,%f999 %z"),
        moment.astimezone(UTC).strftime("%Y-%m-%dt%H:%M:%S.%fz"),
        *(f"{time // SECOND}.{time % SECOND:06}", f"{time // 1000}.{time % 1000:03}"),
        *(str(time), f"{time}999", f"{time // 10**15}.{time % 10**15:015}e9"),
    ]
    assert times(*exact) == [time] * len(exact)
    assert times(moment.strftime("%d/%b/%Y:%H:%M:%S %z")) == [time // SECOND * SECOND]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "",
            "-5",
            "now",
            "2023-11-14",
            "01/02/2024 10:00:00",
            "1.7E+09",
            "17e",
            "9" * 30,
            "9" * 19,
        ),
        *("2023-02-29T00:00:00Z", "2023-13-01T00:00:00Z", "2023-11-14T24:00:00Z", "1,700,000,000"),
        *("2023-11-14 13:00:00 PM", "2023-11-14 10:00:00 CET", "2023-11-14T10:00:00+25:00"),
        *("14/Nox/2023:10:00:00 +0000", "1969-12-31T23:59:59Z"),
        *("2 Mar 2026", "Mar 2 10:00:00", "31 Feb 2026 10:00", "2 Mar 2026 10:00 EST"),
        *("02-03-2026 10:00", "02.03.26 10:00", "2 Mar Apr 2026 10:00", "2 Mar 26 10:00"),
    ],
)
def test_a_time_that_needs_a_guess_is_refused(text):
    assert times(text) == [NO_TIME]


@settings(max_examples=60)
@given(st.datetimes(datetime(2000, 1, 1), datetime(2099, 1, 1)))
def test_written_dates_match_datetime(wall):
    wall = wall.replace(microsecond=0)
    in_utc = [
        *("%-d %b %Y %T", "%b %-d, %Y, %-I:%M:%S\u202f%p", "%A, %B %-dth, %Y at %I:%M:%S %p"),
        *("%a, %d %b %Y %T GMT", "%d-%b-%y %T", "%d-%b-%Y %T", "%a %b %e %T UTC %Y", "%Y-%b-%d %T"),
        *("%b %-d, %Y @ %T.000", "%d.%m.%Y %T", "%Y.%m.%d %T", "%F %I:%M:%S %p", "%d%b%Y:%T"),
        *("%Y%m%dT%H%M%SZ", "%Y%m%d%H%M%S", "%Y%m%d %T"),
    ]
    ahead = ["%a %b %d %Y %T GMT+0100 (Central European Time)", "%F %T +0100 CET", "%c +01:00"]
    time = from_datetime(wall.replace(tzinfo=UTC))
    assert times(*map(wall.strftime, in_utc)) == [time] * len(in_utc)
    assert times(*map(wall.strftime, ahead)) == [time - HOUR] * len(ahead)


def test_a_clock_change_is_no_gap():
    before, after = times("13/Mar/2016:01:59:59 -0500", "13/Mar/2016:03:00:00 -0400")
    assert after - before == SECOND


def test_local_times_follow_the_configured_zone():
    walls = ["2023-11-14 22:13:20", "2023-07-14 22:13:20", "2023-11-14T22:13:20Z", str(START)]
    shifts = [
        a - b for a, b in zip(times(*walls), times(*walls, timezone="Europe/Paris"), strict=True)
    ]
    assert shifts == [HOUR, 2 * HOUR, 0, 0]


def test_a_configured_spelling():
    spelled = times("11/14/2023 10:13:20 PM", "junk", time_format="%m/%d/%Y %I:%M:%S %p")
    assert spelled == [START * SECOND, NO_TIME]


@pytest.mark.parametrize("seed", SEEDS)
def test_damaged_lines_are_each_a_click_or_a_drop(seed):
    check_batch(seed, lines := damaged(seed, 600))
    check_framing(seed, lines)
