"""What the service's helpers do when something goes wrong beside them."""

import contextlib
import errno
import threading
from types import SimpleNamespace

import pytest

from navtropy.clicks.batch import OTHER
from navtropy.config.settings import Settings
from navtropy.errors import NavtropyError
from navtropy.runtime import analysis_thread
from navtropy.runtime.commit_loop import Checkpoint, CommitLoop
from navtropy.runtime.store.folder import FolderStore
from navtropy.state.part import Part
from tests.support.feeding import feed, live_pipeline, status_of
from tests.support.processes import wait_for


def analysis_of(sites, **limits):
    clicks = [(n, site, "ann", f"/p{n}") for n in range(3) for site in sites]
    pipeline = feed(live_pipeline(**limits), clicks)
    settings = Settings(server={"analysis_seconds": 0.01})
    return analysis_thread.AnalysisThread(settings, lambda: status_of(pipeline), pipeline.snapshot)


def test_a_disk_that_fills_just_after_a_commit_is_one_more_failed_checkpoint(tmp_path):
    def tidy_the_spool():
        raise OSError(errno.ENOSPC, "No space left on device")

    with contextlib.closing(FolderStore(tmp_path)) as store:
        task = SimpleNamespace(checkpoint=lambda: Checkpoint({"part": Part()}, tidy_the_spool))
        loop = CommitLoop(task, store, 0)
        with contextlib.closing(loop), pytest.raises(NavtropyError, match="No space left"):
            loop.commit_now()
    assert loop.status.failures == 1


def test_a_write_that_hangs_is_an_error_until_it_ends(monkeypatch):
    monkeypatch.setattr("navtropy.runtime.commit_loop._HUNG_SECONDS", 0)
    freed = threading.Event()
    store = SimpleNamespace(transactional=False, fell_back=False, size=0)
    store.commit = lambda parts, output: freed.wait(30)
    task = SimpleNamespace(urgent=True, step=lambda _: None, checkpoint=lambda: Checkpoint({}))
    with contextlib.closing(CommitLoop(task, store, 60)) as loop:
        loop.step()
        loop.step()
        assert "has taken over" in loop.status.error
        freed.set()
        loop.commit_now()
        assert loop.status.error is None


def test_one_site_that_cannot_be_analysed_holds_up_no_other(monkeypatch):
    real = analysis_thread.SiteAnalysis

    def fussy(counts, *rest):
        assert counts.name != "a"
        return real(counts, *rest)

    monkeypatch.setattr(analysis_thread, "SiteAnalysis", fussy)
    helper = analysis_of("ab")
    helper.start()
    try:
        assert list(wait_for(helper.analyses)) == ["b"]
    finally:
        helper.stop()


def test_erasure_reaches_a_user_whose_site_is_counted_as_other():
    helper = analysis_of("ab", max_sites=1)
    assert len(helper.analysis(OTHER).counts.user_keys) == 1
    helper.forget("b")
    assert OTHER not in helper.analyses()
