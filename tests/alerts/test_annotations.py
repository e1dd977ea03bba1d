"""Markers, mutes and goals lost, as alerts get them."""

from datetime import UTC, timedelta
from zoneinfo import ZoneInfo

import pytest
from scipy import sparse

from navtropy.alerts.annotations import Annotations
from navtropy.alerts.markers import new_marker
from navtropy.alerts.markers_file import read_markers
from navtropy.alerts.models import Evidence
from navtropy.alerts.mutes import Mute
from navtropy.errors import NavtropyError
from navtropy.state.part import Part
from tests.support.notifying import OPEN, THEN, changed

MINUTE = timedelta(minutes=1)
PAGES = ["(outside)", "/p/a", "/p/b", "/cart", "/thanks"]
LINKS = sparse.csr_array(
    [[0, 30, 10, 0, 0], [10, 0, 0, 20, 0], [10, 0, 0, 0, 0], [10, 0, 0, 0, 10], [10, 0, 0, 0, 0]]
)


def annotations(*goals):
    return Annotations(goals, lambda site: (PAGES, LINKS))


def test_an_alert_names_the_nearest_markers_of_its_site_and_the_fix_last():
    notes, times = annotations(), {"old": -400, "flag": -90, "deploy": -9, "fix": 7, "later": 20}
    alert = changed(started=THEN + 5 * MINUTE)
    assert notes.annotated([alert])[0].markers == ()
    notes.mark([new_marker(text, THEN + n * MINUTE, None) for text, n in times.items()] * 2)
    notes.mark([new_marker("another site's", THEN, "blog")])
    assert [each.text for each in notes.annotated([alert])[0].markers] == ["deploy", "flag", "fix"]
    assert len(notes.view().markers) == 6


@pytest.mark.parametrize(
    ("pattern", "fields", "muted"),
    [
        ("/pay", {}, True),
        ("/pa", {}, False),
        ("/p?y", {}, False),
        ("/pay", {"site": "blog"}, False),
        ("/p/*", {"page": "/p/*"}, True),
        ("/p/*", {"page": "/p/a"}, True),
        ("/p/a", {"page": "/p/*"}, False),
        ("/[id]/{x}", {"page": "/[id]/{x}"}, True),
        ("/*", {"page": None}, False),
        ("*", {"page": None}, True),
        ("*", {"site": None}, False),
        ("*", {"ended": THEN - MINUTE}, False),
    ],
)
def test_a_mute_covers_its_pages_through_a_restart_until_it_ends(pattern, fields, muted):
    first, notes, alert, until = annotations(), annotations(), changed(**fields), THEN + 9 * MINUTE
    first.mute(Mute(id="m", page=pattern, site="shop", created=THEN, until=until))
    notes.restore(Part.from_bytes(first.save().to_bytes()))
    notes.expire(until - MINUTE)
    assert notes.annotated([alert])[0].muted_until == (until if muted else None)
    notes.expire(until)
    assert notes.annotated([alert])[0].muted_until is None


@pytest.mark.parametrize(
    ("source", "target", "goals"),
    [
        ("/cart", "/thanks", 40),
        ("/p/a", "/cart", 20),
        ("/cart", "(outside)", 20),
        ("/", "/p/*", 10),
    ],
)
def test_goals_lost_are_visitors_lost_by_their_chance_of_a_goal(source, target, goals):
    link = Evidence(source=source, target=target, before=1, after=0, count=0, total=40, text="")
    alert = changed(evidence=(link,))
    assert annotations("/thanks", "/unseen").annotated([alert])[0].goals_lost == goals
    assert annotations().annotated([OPEN])[0].goals_lost is None


@pytest.mark.parametrize(
    "text",
    [
        "2026-01-06T14:02:00Z deploy, part 2",
        "\ufeff# deploys\r\n\r\n2026-01-06 15:02\tdeploy, part 2 \r\n",
        "2026-01-06 16:02:00 +0200 deploy, part 2",
        "1767708120,deploy, part 2\n",
        'Time, Text\r\n2026-01-06T15:02,"deploy, part 2"\r\n,\r\n',
        "text;site;time;by;\ndeploy, part 2;;2026-01-06T15:02;ci;\n",
        '{"time": "2026-01-06T14:02Z", "text": "deploy, part 2"}\n',
        '[\n {"id": "x", "time": 1767708120, "text": "deploy, part 2", "site": null}\n]',
    ],
)
def test_a_file_of_markers_is_read_as_people_write_it(tmp_path, text):
    (path := tmp_path / "markers").write_bytes(text.encode())
    assert read_markers(path, ZoneInfo("Europe/Berlin")) == [
        new_marker("deploy, part 2", THEN, None)
    ]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"2026-01-06 a\n20260106 b", "marker 2: '20260106' is not a time"),
        (b"2026-01-06", "needs a text"),
        (b"time,text\n2026-01-06,a,b", "in quotes"),
        (b'{"when": 1}', "only `time`"),
        (b"[1", "marker 1"),
        ("2026-01-06 a".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_of_markers_is_refused_with_the_cause(tmp_path, data, words):
    (path := tmp_path / "markers").write_bytes(data)
    with pytest.raises(NavtropyError, match=words):
        read_markers(path, UTC)
