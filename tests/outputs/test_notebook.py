"""Logs read from Python, and the same tables as CSV."""

import csv
import io
from collections import Counter
from datetime import datetime
from itertools import groupby, pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings

import navtropy
from navtropy.analysis.recorder import _whole_keys
from navtropy.commands.export import Export, export
from navtropy.config.settings import Settings
from navtropy.counts.transitions import TRANSITION
from navtropy.errors import NavtropyError
from navtropy.outputs import exports
from navtropy.runtime.file_run import FileRun
from navtropy.sessions.counting import visitor_of
from tests.support.feeding import click_streams
from tests.support.needs import public_data
from tests.support.oracles import json_lines

EVENTS = """user,page,ts,referrer
=ann,/,2027-01-02T10:59:00Z,
bo,/,2027-01-02T10:59:10Z,
=ann,/a,2027-01-02T10:59:30Z,/
=ann,/b,2027-01-02T11:00:30Z,/
"""


@pytest.fixture
def events(tmp_path):
    (tmp_path / "events.csv").write_text(EVENTS)
    return tmp_path / "events.csv"


def test_sessions_as_a_data_frame(events):
    frame = pl.DataFrame(navtropy.read_sessions(str(events.parent / "*.csv")))
    assert frame.schema["page"] == pl.String
    assert frame["time"][0] == datetime(2027, 1, 2, 10, 59)
    assert frame.drop("site", "time").rows() == [
        (1, "=ann", 1, "/", False),
        (1, "=ann", 2, "/a", False),
        (1, "=ann", 3, "/", True),
        (1, "=ann", 4, "/b", False),
        (2, "bo", 1, "/", False),
    ]


def test_the_same_as_csv(events, capsysbinary):
    def exported(table, **options):
        export(table, [events], **options)
        return list(csv.reader(io.StringIO(capsysbinary.readouterr().out.decode())))

    assert exported(Export.SESSIONS)[:2] == [
        ["site", "session", "user", "step", "time", "page", "inferred"],
        ["default", "1", "'=ann", "1", "2027-01-02T10:59:00.000000Z", "/", "0"],
    ]
    assert [(row[1][11:16], *row[2:]) for row in exported(Export.LINKS, every="30m")[1:]] == [
        ("10:30", "(outside)", "/", "2", "0"),
        ("10:30", "/", "(outside)", "1", "0"),
        ("10:30", "/", "/a", "1", "0"),
        ("11:00", "/", "/b", "1", "0"),
        ("11:00", "/a", "/", "1", "1"),
        ("11:00", "/b", "(outside)", "1", "0"),
    ]


def totals(path):
    """Each link's count by the links table, by the sessions table, and by `export edges`."""
    by_period, walked = Counter(), Counter()
    for site, _, *link, count, _ in pl.DataFrame(navtropy.read_links(path, "10m")).rows():
        by_period[site, *link] += count
    sessions = pl.DataFrame(navtropy.read_sessions(path)).select("site", "session", "page").rows()
    for (site, _), rows in groupby(sessions, lambda row: row[:2]):
        pages = ["(outside)", *(row[2] for row in rows), "(outside)"]
        walked.update((site, *link) for link in pairwise(pages))
    run = FileRun([path], Settings(), quick=True)
    _, *rows = exports.edges(run.links(), run.status().totals.sites)
    return by_period, walked, Counter({tuple(row[:3]): row[3] for row in rows})


@settings(max_examples=15)
@given(click_streams())
def test_both_tables_add_up_to_the_edges(tmp_path_factory, clicks):
    (path := tmp_path_factory.mktemp("clicks") / "in").write_text(json_lines(clicks))
    by_period, walked, edges = totals(path)
    assert by_period == walked == edges


def test_robots_and_script_calls_that_are_found_late_are_left_out():
    by_period, walked, edges = totals(public_data("forum-2020.log.gz"))
    assert by_period == walked
    assert {link[2] for link in walked} == {link[2] for link in edges}
    assert (walked - edges).total() < 0.02 * edges.total()


def test_users_whose_keys_share_a_half_stay_apart():
    keys, rows = [5 << 32 | 7, 6 << 32 | 7], np.zeros(2, TRANSITION)
    rows["user"], rows["visitor"] = 7, [visitor_of(np.uint64(key), 0) for key in keys]
    assert _whole_keys(rows, np.zeros(2, np.int64), keys).tolist() == keys


def test_a_chain_from_files(events, tmp_path):
    chain = navtropy.read_chain(events, config={"model": {"order": 2}})
    same = navtropy.Chain.from_sessions([["/", "/a", "/", "/b"], ["/"]])
    assert isinstance(chain, navtropy.Chain)
    assert chain.entropy == pytest.approx(same.entropy)
    (tmp_path / "two").write_text(json_lines([(0, "a", "ann", "/x"), (1, "b", "ann", "/y")]))
    assert navtropy.read_chain([tmp_path / "two"], "b").trails(1)[0].pages == ["/y"]
    with pytest.raises(NavtropyError, match="site=: a, b"):
        navtropy.read_chain(tmp_path / "two")


@pytest.mark.parametrize(
    ("files", "every", "cause"),
    [("none*.log", "1h", "cannot read"), ([], "1h", "at least one"), ("a", "0s", "too short")],
)
def test_a_refusal_names_the_cause(files, every, cause):
    with pytest.raises(NavtropyError, match=cause):
        navtropy.read_links(files, every)
