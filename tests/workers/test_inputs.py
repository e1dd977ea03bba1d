import time
from types import SimpleNamespace

from navtropy.config.server import ServerSettings
from navtropy.pipeline.results import SourceStatus
from navtropy.workers.board import PartitionNote, ReadingNote
from navtropy.workers.inputs import Inputs


def note(until, behind=False, age=0):
    source = SourceStatus(name="in", reachable=True, behind=behind, lag=0, lag_unit="records")
    reading = ReadingNote(source=source, sent=until, held=0, dropped={}, until=until, newest=until)
    posted_at = time.time() - age
    return PartitionNote(reading=reading, clock=0, done=0, late=0, erasures=0, posted_at=posted_at)


def test_the_source_is_behind_until_what_was_read_has_been_summed(monkeypatch):
    board = SimpleNamespace(complete=True)
    inputs = Inputs(board, ServerSettings(sources=["in"]))

    def health(now, clock, *notes):
        board.notes = dict(enumerate(notes))
        with monkeypatch.context() as patched:
            patched.setattr("navtropy.workers.inputs.time", SimpleNamespace(monotonic=lambda: now))
            return inputs.health(clock)["in"]

    assert not health(0, 0, note(50), note(10, behind=True)).caught_up
    assert not health(1, 40, note(100), note(90)).caught_up
    assert health(2, 100, note(100), note(90)) == (True, True, False)
    assert health(3, 100, note(200), note(190)) == (True, True, True)
    assert not health(99, 150, note(900), note(890)).caught_up
    assert not health(100, 900, note(900), note(890, age=100)).reachable
