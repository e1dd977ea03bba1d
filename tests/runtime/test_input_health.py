import time
from types import SimpleNamespace

from navtropy.config.server import ServerSettings
from navtropy.runtime.group.input_health import InputHealth
from navtropy.runtime.messages import InputReport
from navtropy.runtime.results import SourceStatus
from navtropy.runtime.transport.progress import PartitionProgress


def progress(until, behind=False, age=0):
    source = SourceStatus(name="in", reachable=True, behind=behind, lag=0, lag_unit="records")
    reading = InputReport(sources=[source], released=until, until=until, newest=until)
    return PartitionProgress(
        reading=reading, clock=0, done=0, erasures=0, saved_at=time.time() - age
    )


def test_the_source_is_behind_until_what_was_read_has_been_summed(monkeypatch):
    topic = SimpleNamespace(complete=True)
    inputs = InputHealth(topic, ServerSettings(sources=["in"]))

    def health(now, clock, *partitions):
        topic.partitions = dict(enumerate(partitions))
        with monkeypatch.context() as patched:
            patched.setattr(
                "navtropy.runtime.group.input_health.time", SimpleNamespace(monotonic=lambda: now)
            )
            return inputs.health(clock)["in"]

    assert not health(0, 0, progress(50), progress(10, behind=True)).caught_up
    assert not health(1, 40, progress(100), progress(90)).caught_up
    assert health(2, 100, progress(100), progress(90)) == (True, True, False)
    assert health(3, 100, progress(200), progress(190)) == (True, True, True)
    assert not health(99, 150, progress(900), progress(890)).caught_up
    assert not health(100, 900, progress(900), progress(890, age=100)).reachable
