from navtropy.alerts.recovery import Recovery
from navtropy.detect.parameters import DEFAULTS
from navtropy.detect.signals import RunCounts
from navtropy.times import MINUTE


def minutes_until_proven(failures_a_minute):
    """After a burst of four failures in 10 trials, with 100 trials a minute."""
    burst = RunCounts(4, 0.001, 10)
    recovery = Recovery(falls=False, changed=burst, reviewed=burst, last_sign=0)
    for minute in range(1, 61):
        counts = 4 + failures_a_minute * minute, 0.001 + 0.01 * minute, 10 + 100 * minute
        recovery.review(RunCounts(*counts), minute * MINUTE)
        if recovery.is_proven(minute * MINUTE, DEFAULTS.recovery):
            return minute
    return None


def test_failures_that_go_on_more_slowly_than_they_began_are_no_recovery():
    assert minutes_until_proven(2) is None


def test_failures_that_stop_are_a_recovery():
    assert minutes_until_proven(0) == 10
