"""A short fault run. `python -m benchmarks.faults` is the long one."""

import pytest

from benchmarks import faults


@pytest.mark.parametrize("source", faults.SOURCES)
def test_kills_change_no_count(source, tmp_path, request):
    broker = request.getfixturevalue("broker") if source == "kafka" else None
    got, expected, dealt = faults.run(source, 3, 1, tmp_path, broker, broker_kills=1)
    assert dealt
    assert sum(expected.values()) > 1000
    assert got == expected
