import time
from types import SimpleNamespace

from navtropy.config.server import ServerSettings
from navtropy.runtime.group.input_health import InputHealth
from navtropy.runtime.messages import InputReport, SourceReport
from navtropy.runtime.results import SourceStatus
from navtropy.runtime.transport.progress import PartitionProgress


def progress(until, behind=False, age=0):
    source = SourceStatus(name="in", reachable=True, behind=behind, lag=0, lag_unit="records")
    reading = InputReport(sources=[source], released=until, until=until, checks=[SourceReport()])
    return PartitionProgress(
        reading=reading, clock=0, done=0, erasures=0, saved_at=time.time() - age
    )


def test_the_source_is_behind_until_what_was_read_has_been_summed(monkeypatch):
    topic = SimpleNamespace(complete=True)
    inputs = InputHealth(topic, ServerSettings(sources=["in"]))

    def health(now, clock, *partitions):
        topic.partitions = dict(enumerate(partitions))
        monkeypatch.setattr("navtropy.times.time_ns", lambda: now * 10**9)
        return inputs.report(clock).sources[0]

    assert health(0, 0, progress(50), progress(10, behind=True)).behind
    assert health(1, 40, progress(100), progress(90)).behind
    assert not health(2, 90, progress(100), progress(90)).behind
    assert not health(3, 100, progress(200), progress(190)).behind
    assert health(99, 150, progress(900), progress(890)).behind
    assert not health(100, 900, progress(900), progress(890, age=100)).reachable
