"""`analyze` and `export`, as a user runs them."""

import csv
import gzip
import io
import json
import random
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from navtropy.config.settings import Settings
from navtropy.errors import NavtropyError
from navtropy.outputs.report.summary import as_json
from navtropy.runtime.file_run import FileRun
from tests.support import oracles
from tests.support.sequences import M1, draw_sessions, public_sessions
from tests.support.serving import NAVTROPY, edge_counts


def navtropy(*arguments, **options):
    return subprocess.run([*NAVTROPY, *arguments], capture_output=True, text=True, **options)


def rows(*arguments):
    return list(csv.DictReader(io.StringIO(navtropy(*arguments, check=True).stdout)))


@pytest.fixture(scope="module")
def clicks():
    draw = random.Random(0)
    return [
        (7 * n, draw.choice("ab"), f"u{draw.randrange(150)}", f"/p{int(draw.expovariate(0.2))}")
        for n in range(6000)
    ]


@pytest.fixture(scope="module")
def events(tmp_path_factory, clicks):
    path = tmp_path_factory.mktemp("events") / "events.jsonl"
    path.write_text(oracles.json_lines(clicks) + "\n{torn\n")
    return path


def test_the_json_report_has_the_contract_and_the_right_figures(events, clicks):
    report = json.loads(navtropy("analyze", events, "--json", check=True).stdout)
    assert report["input"] == {"lines": 6001, "clicks": 6000, "dropped": {"malformed": 1}}
    site = report["sites"]["a"]
    assert site["entropy"] == pytest.approx(oracles.equation_12(oracles.edges_of(clicks, "a")))
    assert site["transitions"] == site["clicks"] + site["sessions"]
    assert site["typical_trail"] == {"length": 5, "log2_probability": -5 * site["entropy"]}
    assert site.keys() >= {"entropy_interval", "entropy_reduced", "recent_entropy", "alerts"}
    assert site["convergence"].keys() >= {"converged", "covered"}
    assert site["model"].keys() >= {"order", "states", "clones", "log_loss", "first_order_log_loss"}

    quick = json.loads(
        navtropy("analyze", "-", "--json", "--quick", input=events.read_text()).stdout
    )
    assert quick["sites"]["a"].items() < site.items()


def test_the_readable_report_explains_entropy(events):
    assert "like choosing among" in navtropy("analyze", events, check=True).stdout


@pytest.mark.parametrize("limits", [{}, {"max_pages": 10}])
def test_the_order_of_rows_and_files_makes_no_difference(tmp_path, clicks, limits):
    shuffled = random.Random(1).sample(clicks, len(clicks))
    paths = [tmp_path / name for name in ("sorted", "one", "two.gz")]
    paths[0].write_text(oracles.json_lines(clicks))
    paths[1].write_text(oracles.json_lines(shuffled[:2000]))
    paths[2].write_bytes(gzip.compress(oracles.json_lines(shuffled[2000:]).encode()))
    settings = Settings(counts=limits)
    assert as_json(FileRun(paths[1:], settings)) == as_json(FileRun(paths[:1], settings))


def test_a_click_from_a_wrong_clock_is_counted_and_leaves_the_history_alone(tmp_path, events):
    (tmp_path / "stray").write_text(oracles.json_lines([(400 * 86_400, "a", "u1", "/p0")]))
    plain = FileRun([events], Settings()).status()
    strayed = FileRun([events, tmp_path / "stray"], Settings()).status()
    assert strayed.clicks == plain.clicks + 1
    assert (strayed.clock, len(strayed.alert_view.hours)) == (
        plain.clock,
        len(plain.alert_view.hours),
    )


def test_exports_match_the_definitions(events, clicks):
    assert edge_counts(navtropy("export", "edges", events).stdout, "b") == oracles.edges_of(
        clicks, "b"
    )

    sessions, users = oracles.sessions_of(clicks), rows("export", "users", events)
    assert len(users) == len(sessions)
    for user in users:
        own = sessions[user["site"], user["user"]]
        assert int(user["clicks"]) == sum(map(len, own))
        expected = oracles.equation_12(Counter(oracles.steps_of(own)))
        assert float(user["entropy"]) == pytest.approx(expected, abs=1e-9)

    pages = [page for page in rows("export", "pages", events) if page["site"] == "a"]
    views = Counter(page for _, site, _, page in clicks if site == "a")
    assert {page["page"]: float(page["rank"]) for page in pages} == pytest.approx(
        {page: count / views.total() for page, count in views.items()}
    )


def test_ids_stay_text_in_a_spreadsheet_and_one_click_has_no_entropy(tmp_path):
    ids = ["=1+1", "@x", 'a,"b"', -5, "007", "a\r=1\x1b[2J"]
    (tmp_path / "in").write_text(oracles.json_lines([(0, "a", user, "/") for user in ids]))
    users = rows("export", "users", tmp_path / "in")
    spelt = ["'=1+1", "'@x", 'a,"b"', "-5", "007", r"a\x0d=1\x1b[2J"]
    assert [user["user"] for user in users] == spelt
    assert {user["entropy"] for user in users} == {""}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        ("", "no records"),
        ('192.0.2.1 - - [01/Aug/1995:02:00:00 -0400] "GET /a.gif HTTP/1.0" 200 1\n', "1 asset"),
    ],
)
def test_input_with_no_click_fails_with_the_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "in").write_text(content)
    result = navtropy("analyze", tmp_path / "in")
    assert result.returncode
    assert cause in result.stderr
    assert len(result.stderr.splitlines()) == 1


def quick_totals(folder, sessions):
    with (folder / "in").open("w") as file:
        for user, pages in enumerate(sessions):
            start = oracles.START + user // 10
            file.writelines(f'{{"user":{user},"page":"/p{p}","ts":{start}}}\n' for p in pages)
    history = FileRun([folder / "in"], Settings(), quick=True)
    return history.status().totals.site("default"), history.status().tables["links"]


def test_sessions_drawn_from_m1_have_its_entropy(tmp_path):
    site, _ = quick_totals(tmp_path, [[p[1:] for p in s] for s in draw_sessions(M1, 300_000)])
    assert site.entropy == pytest.approx(0.9791932, abs=0.003)


@pytest.mark.parametrize(
    ("name", "entropy", "transitions", "links"),
    [("msnbc", 2.449714, 5_688_612, 323), ("fifa98", 5.070955, 1_020_404, 103_566)],
)
def test_public_sessions_give_the_reference_values(tmp_path, name, entropy, transitions, links):
    site, found = quick_totals(tmp_path, public_sessions(name))
    assert (round(site.entropy, 6), site.transitions, found) == (entropy, transitions, links)


def test_a_report_replaces_an_earlier_one_but_never_a_log(events, tmp_path):
    log, report = tmp_path / "access.log", tmp_path / "report"
    log.write_bytes(events.read_bytes())
    assert "would overwrite" in navtropy("analyze", "--html", log, events).stderr
    assert log.read_bytes() == events.read_bytes()
    log.write_bytes(b"")
    assert "the input" in navtropy("analyze", "--html", log, log, events).stderr
    for _ in range(2):
        navtropy("analyze", "--html", report, events, check=True)


def test_files_are_named_by_the_last_match_in_their_full_path(tmp_path, monkeypatch):
    (tmp_path / "shop").mkdir()
    monkeypatch.chdir(tmp_path / "shop")
    for name in ("blog.log", "access.log"):
        Path(name).write_text(json.dumps({"user": "ann", "page": name, "ts": 0}))
    settings = Settings(input={"source_sites": {"/shop/": "shop", "blog": "blog"}})
    history = FileRun([Path("blog.log"), Path("access.log")], settings, quick=True)
    assert list(history.status().totals.sites) == ["blog", "shop"]


def test_a_file_given_twice_or_with_its_copy_counts_once(events, clicks, tmp_path):
    (copy := tmp_path / "copy.gz").write_bytes(gzip.compress(events.read_bytes()))
    status = FileRun([events, copy, events], Settings(), quick=True).status()
    assert (status.clicks, status.dropped["repeated_file"]) == (len(clicks), 2 * len(clicks))


@pytest.mark.parametrize(("clock", "spelling"), [("", "%Y%m%d"), ("1000", "%Y%m%d%H%M")])
def test_dates_without_dashes_need_their_spelling(tmp_path, clock, spelling):
    (table := tmp_path / "table").write_text(
        f"user,page,ts\nann,/a,20260102{clock}\nann,/b,20260103{clock}\n"
    )
    with pytest.raises(NavtropyError, match="time_format"):
        FileRun([table], Settings(), quick=True)
    history = FileRun([table], Settings(input={"time_format": spelling}), quick=True)
    assert history.status().totals.site("default").sessions == 2
