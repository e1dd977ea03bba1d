"""What holds for any traffic: in any batches, in a group of workers, and on real logs."""

import gzip
import itertools
from collections import Counter

import numpy as np
import pytest

from navtropy.clicks.batch import OTHER
from navtropy.clicks.dictionary import PageDictionary
from navtropy.clicks.reader import ClickReader
from navtropy.clicks.users import user_key
from navtropy.config.settings import Settings
from navtropy.counts.failures import MOST_ROWS
from navtropy.counts.transitions import BACKGROUND, IN_VISIT, LOOP
from navtropy.outputs.metrics.counts import families
from navtropy.runtime.aggregator import Aggregator
from navtropy.runtime.file_run import FileRun
from navtropy.runtime.messages import OrderedClicks
from navtropy.state.part import under
from tests.sessions import test_robots as robots
from tests.support.feeding import MemoryStore, finish, links_of, live_pipeline
from tests.support.needs import public_data
from tests.support.topics import Tasks, settings_with
from tests.support.visits import BROWSER, PAGES, Counted, Log, edges_of


def tangle(seed):
    """People who go back, calls, polls, a frame, failures and robots."""
    log = Log()
    log.random.seed(seed)
    for person in range(60):
        client, seen = log.client(50 * person), [None]
        for _ in range(log.random.randint(1, 9)):
            page, source = log.random.choice(PAGES), log.random.choice(seen[-2:])
            client.get(page, source, log.random.choice([1, 5, 9, 31, 2000]))
            seen.append(page)
            for path, after in ("/site.css", 0), ("/basket", 0), ("/map", 1), ("/news", 10):
                if log.random.random() < 0.6:
                    client.get(path, page, after, log.random.choice([200] * 9 + [302, 500]))
    for robot in robots.scanner, robots.flood, robots.monitor, robots.crawler:
        robot(log)
    return list(log.lines())


@pytest.mark.parametrize("seed", range(4))
def test_batches_and_restarts_change_nothing(seed):
    lines = tangle(seed)
    cuts = np.sort(np.random.default_rng(seed).choice(np.arange(1, len(lines)), 12, replace=False))
    whole, cut = Counted(lines), Counted(lines, cuts.tolist())
    assert whole.status.taken_back
    assert (cut.edges, cut.dropped, cut.learned) == (whole.edges, whole.dropped, whole.learned)
    totals = (each.status.totals.site("default") for each in (cut, whole))
    figures = (site.model_dump(exclude="typical_trail") for site in totals)
    assert next(figures) == pytest.approx(next(figures))


def test_the_entropy_and_the_analysis_hold_after_corrections(tmp_path):
    (tmp_path / "log").write_bytes(b"".join(tangle(0)))
    run = FileRun([tmp_path / "log"], Settings())
    analysis = run.analysis("default")
    counts = analysis.counts.links.tocoo()
    shares = counts.data / analysis.counts.links.sum(axis=1)[counts.row]
    bits = -(counts.data * np.log2(shares)).sum() / counts.data.sum()
    assert run.status().totals.site("default").entropy == pytest.approx(bits)
    assert not {"/basket", "/contact"} & set(analysis.counts.pages)
    assert np.isfinite(analysis.model.model.entropy)
    assert len(analysis.groups.user_clusters) == run.status().totals.site("default").users


def test_no_counter_falls_when_a_verdict_changes():
    lines, counters = tangle(1), []
    for end in range(300, len(lines), 150):
        samples = (
            sample for family in families(Counted(lines[:end]).status) for sample in family.samples
        )
        counters.append(
            Counter({str(s[:2]): s.value for s in samples if s.name.endswith("_total")})
        )
    assert all(not earlier - later for earlier, later in itertools.pairwise(counters))


def test_workers_count_what_one_process_does(tmp_path, monkeypatch):
    monkeypatch.setattr("navtropy.runtime.group.transition_sender._SUMMARY_BYTES_PER_SECOND", 1e18)
    log, inputs = Log(), [{"log": []} for _ in range(2)]
    log.people(60, then="/basket")
    robots.flood(log)
    for person in range(6):
        log.client(999 + person).walk(["/shop", "/cart"]).get("/pay", "/cart", 9, 500, "POST")
    (tmp_path / "log").write_bytes(b"".join(lines := list(log.lines())))
    single, tasks = FileRun([tmp_path / "log"], settings_with()), Tasks(settings_with(), inputs)
    later = Log()
    for number in range(600):
        later.client(9000 + 9 * number).get("/later", host="other.example")
    for some in lines[:500], lines[500:], list(later.lines()):
        tasks.restart()
        for number, streams in enumerate(inputs):
            streams["log"].append(b"".join(some[number::2]))
        for _ in range(4):
            tasks.step()

    status, expected = tasks.aggregator.status(tasks.aggregator.reading()), single.status()
    links = tasks.aggregator.snapshot()
    del links.sites["other.example"]
    assert edges_of(links) == edges_of(single.links())
    assert (status.dropped, status.learned) == (expected.dropped, expected.learned)
    assert status.failures.of_site("default") == expected.failures.of_site("default") != []


def test_failures_are_tallied_by_source_path_method_status_and_visitor(tmp_path, monkeypatch):
    log, seen = Log(), []
    for person in range(3):
        client = log.client(person).walk(["/shop", "/cart"])
        client.get("/pay", "/cart", 5, 500, "POST").get("/pay", "/cart", 5, 500, "POST")
    client.get("/users/ann-lee", "/cart", status=404).get("/api/me", "/cart", status=503)
    for _ in range(7):
        client.get("/login", "/cart", 1, 302)
    robots.scanner(log)
    (tmp_path / "log").write_bytes(b"".join(log.lines()))
    add = Aggregator._add_failures
    monkeypatch.setattr(
        Aggregator, "_add_failures", lambda *both: (seen.append(both[1]), add(*both))
    )

    counts = FileRun([tmp_path / "log"], Settings()).status().failures.of_site("default")
    assert [count[2:] for count in counts] == [
        ("/cart", "/pay", "POST", 500, 6, 3),
        (OTHER, OTHER, "GET", 404, 1 + 5, 2),  # The scanner was not known for one at first.
        (OTHER, OTHER, "GET", 302, 7, 1),
        (OTHER, OTHER, "GET", 503, 1, 1),
    ]
    flags = np.concatenate([batch.rows["flags"] for batch in seen])
    assert [np.count_nonzero(flags & flag) for flag in (LOOP, BACKGROUND, IN_VISIT)] == [1, 1, 20]


def test_probes_cannot_crowd_out_a_visitors_failure(tmp_path):
    log = Log()
    log.client().get("/")
    for number in range(2000):
        log.client(1).get(f"/probe-{number // 2}", status=404)
    for person in range(2):
        log.client(100 + person).walk(["/shop", "/cart"]).get("/pay", "/cart", status=500)
    (tmp_path / "log").write_bytes(b"".join(log.lines()))
    counts = FileRun([tmp_path / "log"], Settings()).status().failures.of_site("default")
    assert len(counts) <= MOST_ROWS
    assert sum(count.requests for count in counts) == 2002
    assert ("/cart", "/pay") in [(count.source, count.path) for count in counts]


def saved_bytes(pipeline):
    return b"".join(part.to_bytes() for part in pipeline.sessionizer.navigation.save().values())


def test_a_save_adds_only_what_changed_and_restores_to_the_same():
    lines, reader = tangle(2), ClickReader(Settings().input, bytes(16), name="test")
    pipeline, store, added = live_pipeline(), MemoryStore(), []
    for start in range(0, len(lines), 20):
        pages = PageDictionary()
        if len(rows := pages.number(reader.read(b"".join(lines[start : start + 20])))):
            pipeline.count(OrderedClicks(rows, pages, int(rows["time"].max())))
        parts = pipeline.save()
        tables = under("sessionizer/navigation/tables", parts).values()
        added.append(sum(len(part.arrays["users"]) for part in tables if not part.digest))
        store.commit(parts)
        if start % 140 == 120:
            pipeline = live_pipeline()
            pipeline.restore(store.load())
    assert np.median(added) < 10
    assert edges_of(links_of(finish(pipeline))) == Counted(lines).edges


def test_erasing_a_user_forgets_the_paths_that_only_they_asked_for():
    log = Log()
    log.client().walk(PAGES, then="/people/ann-lee")
    pipeline = log.counted().pipeline
    assert b"ann-lee" in saved_bytes(pipeline)
    pipeline.sessionizer.navigation.erase(user_key(bytes(16), "default", f"203.0.0.1 {BROWSER}"))
    assert b"ann-lee" not in saved_bytes(pipeline)


def test_a_real_forum_whose_urls_give_no_hint():
    lines = gzip.decompress(public_data("forum-2020.log.gz").read_bytes()).splitlines(True)
    counted = Counted(lines, [len(lines) // 3])
    scripts = ["pibo/sofa", "zigi/radi", "vanu/zove", "miki/vese", "mile/vese", "mile/doga"]
    calls = sum(counted.views[path] for path in ("/voza/seda", *(f"/zuvu/{s}" for s in scripts)))
    assert calls < 0.05 * counted.clicks
    for page in "/", "/zuvu/zigi/bari", "/zuvu/pibo/bari", "/zuvu/mugo/bemo":
        asked = (line for line in lines if f'"GET {page} HTTP/1.0" 200'.encode() in line)
        assert counted.views[page] >= 0.9 * sum(b"ExampleBot" not in line for line in asked) > 0
