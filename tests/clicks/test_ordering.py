import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from navtropy.clicks.batch import CLICK
from navtropy.clicks.ordering import Ordering, believed_end
from navtropy.sources.source import Progress
from navtropy.state.part import Part
from navtropy.times import MINUTE, SECOND

START = 1_700_000_000
HOUR, DAY = 3600, 86_400
YEAR = 365 * DAY


class Streams:
    """An ordering that is spoken to in seconds from `START`, when the wall clock starts too."""

    def __init__(self, *names):
        self.ordering = Ordering(8 * SECOND, 75 * MINUTE)
        self.behind, self.now = dict.fromkeys(names, False), 0
        self._users = itertools.count(1)

    @property
    def progress(self):
        return {name: Progress(behind) for name, behind in self.behind.items()}

    @property
    def troubles(self):
        return [(name, kind) for name, kind, _ in self.ordering.watermark.troubles()]

    def add(self, name, times, behind=False, page=0, user=None):
        clicks = np.zeros(len(times), CLICK)
        clicks["time"], clicks["page"] = (np.array(times) + START) * SECOND, page
        clicks["user"] = user or list(itertools.islice(self._users, len(times)))
        self._tick(0)
        self.ordering.add(name, clicks)
        self.behind[name] = behind
        return self.wait(0)

    def wait(self, seconds, step=1):
        released = []
        for passed in [0] + [step] * (seconds // step):
            self.last = self.ordering.release(self.progress, self._tick(passed))
            released += (self.last["time"] // SECOND - START).tolist()
        self.clock = self.ordering.until // SECOND - START
        return released

    def flow(self, seconds, **lags):
        """Each stream delivers a click every five seconds, so far behind the wall clock."""
        released = []
        for _ in range(seconds // 5):
            for name, lag in lags.items():
                released += self.add(name, [self.now - lag])
            released += self.wait(5, 5)
        return released

    def restart(self):
        saved, self.ordering = self.ordering.save().to_bytes(), Ordering(8 * SECOND, 75 * MINUTE)
        self.ordering.restore(Part.from_bytes(saved))

    def _tick(self, passed):
        self.now += passed
        self.ordering.watermark.tick(passed * SECOND, wall_clock := (START + self.now) * SECOND)
        return wall_clock


def busy(*names):
    """Streams with two hours of history each, which have then been prompt for five minutes."""
    live = Streams(*names)
    for name in names:
        live.add(name, range(-2 * HOUR, 0, 5))
    live.flow(300, **dict.fromkeys(names, 0))
    return live


def test_lines_out_of_order_are_put_right():
    live = Streams("log")
    released = live.add("log", [-10]) + live.add("log", [0]) + live.add("log", [-5])
    assert released + live.wait(9) == [-10, -5, 0]
    assert live.ordering.late == 0


def test_a_later_click_is_counted_and_tallied():
    live = Streams("log")
    assert live.add("log", [-200, -100, 0]) == [-200, -100]
    assert live.add("log", [-150]) == [-150]
    assert live.ordering.late == 1


def test_the_clock_of_a_thin_log_runs_on_while_nothing_is_waiting():
    live = Streams("log")
    live.add("log", [0])
    assert live.wait(108) == [0]
    assert live.clock == 100
    live.behind["log"] = True
    live.wait(50)
    assert live.clock == 100


def test_a_stream_hours_ahead_waits_for_one_that_is_behind():
    live = Streams("ahead", "slow")
    live.behind["slow"] = True
    assert live.add("ahead", [-1, 0]) + live.wait(60) == []
    assert live.add("slow", [-20_020, -20_010, -20_000], behind=True) == [-20_020, -20_010]
    assert live.add("slow", [-19_990]) + live.wait(9) == [-20_000, -19_990, -1, 0]


def test_a_burst_waits_for_the_streams_that_have_yet_to_deliver():
    live = Streams("first", "second")
    assert live.add("first", [-1201, -601, -1]) + live.wait(1) == []
    assert live.add("second", [-1200, -600, 0]) + live.wait(8) == [-1201, -1200, -601, -600, -1, 0]
    assert live.ordering.late == 0


def test_idle_and_thin_streams_delay_a_prompt_one_by_the_hold_only():
    live = busy("log")
    live.behind["idle"] = False
    live.add("thin", [live.now])
    live.flow(90, log=0)
    live.add("thin", [live.now])
    live.flow(900, log=0)
    assert live.now - live.clock <= 15
    assert not live.troubles


def test_streams_far_ahead_are_paused_once_much_is_held():
    live = Streams("old", "new")
    live.add("old", [-90_001, -90_000], behind=True)
    assert live.ordering.paused(live.progress) == set()
    live.add("new", np.full(300_000, 0), behind=True)
    assert live.ordering.paused(live.progress) == {"new"}


@pytest.mark.parametrize("minutes", [2, 5, 15, 60])
@pytest.mark.parametrize("new_files", [False, True])
def test_a_log_that_comes_in_batches_is_counted_as_each_one_comes(minutes, new_files):
    live = Streams()
    live.add("log", range(-2 * HOUR, 0, 5))
    for number in range(4):
        live.wait(60 * minutes, 10)
        assert not live.troubles
        batch = range(live.now - 60 * minutes - 10 * bool(number), live.now, 5)
        assert live.clock < batch[0]
        live.add(f"log{number}" if new_files else "log", batch)
        live.wait(10)
        assert live.clock == batch[-1]


@pytest.mark.parametrize("lag", [60, 600, HOUR])
def test_a_stream_is_waited_for_as_long_as_it_lags(lag):
    live = Streams("a", "b")
    released = live.add("a", range(-3 * HOUR, 0, 5)) + live.add("b", range(-3 * HOUR, -lag, 5))
    released += live.flow(900, a=0, b=lag)
    assert released == sorted(released)
    assert lag <= live.now - live.clock <= lag + 15
    assert not live.troubles


def test_two_writers_of_one_stream_are_put_in_order():
    live = busy("log")
    for _ in range(2):
        late = live.ordering.late
        for _ in range(200):
            live.add("log", [live.now, live.now - 120])
            live.wait(5, 5)
    assert live.ordering.late == late


def test_a_stalled_stream_is_named_and_waited_for():
    live = busy("a", "b")
    stalled_at = live.now
    released = live.flow(HOUR, a=0)
    assert live.troubles == [("b", "stalled")]
    live.restart()
    released += live.add("b", range(stalled_at, live.now, 5)) + live.flow(60, a=0, b=0)
    assert released == sorted(released)
    assert (live.ordering.late, live.troubles) == (0, [])
    assert live.now - live.clock <= 15


def test_a_stream_that_never_comes_back_is_given_up():
    live = busy("a", "b")
    live.flow(77 * 60, a=0)
    assert live.now - live.clock <= 15
    assert not live.troubles


def test_a_rotated_log_is_not_waited_for():
    live = busy("a1", "b")
    live.add("a2", [live.now])
    live.add("a1", [live.now])
    live.flow(900, a2=0, b=0)
    assert live.now - live.clock <= 15
    assert not live.troubles


def test_another_servers_rotation_does_not_excuse_a_stalled_stream():
    live = busy("a1", "b")
    live.flow(300, a1=0)
    live.flow(600, a2=0)
    assert live.troubles == [("b", "stalled")]


def test_a_server_that_is_replaced_after_an_overlap_is_not_waited_for():
    live = busy("old", "b")
    live.flow(240, old=0, new=0, b=0)
    live.flow(900, new=0, b=0)
    assert live.now - live.clock <= 15
    assert not live.troubles


def test_an_unrelated_new_stream_does_not_replace_one_that_comes_in_batches():
    live = Streams()
    live.add("hourly", range(-2 * HOUR, 0, 5))
    for _ in range(3):
        live.wait(HOUR, 20)
        live.add("hourly", range(live.now - HOUR, live.now, 5))
    delivered = live.now
    live.wait(1200, 20)
    live.flow(2400, other=0)
    assert live.clock < delivered


def test_a_stream_that_is_too_far_behind_to_wait_for_is_named():
    live = Streams("a", "b")
    live.flow(HOUR, a=0, b=5 * HOUR)
    assert live.now - live.clock <= 15
    assert live.troubles == [("b", "lagging")]


def test_when_all_streams_stop_their_clicks_are_counted_and_the_silence_is_named():
    live = busy("a", "b")
    live.add("a", [last := live.now])
    assert last in live.wait(30)
    live.wait(11 * 60, 10)
    assert live.clock == last
    assert live.troubles == [("a", "silent"), ("b", "silent")]
    live.wait(70 * 60, 10)
    assert live.now - live.clock <= 15


def test_a_fast_clock_is_named_and_its_times_are_corrected():
    live = busy("a", "b")
    released = live.flow(600, a=0, b=-2 * HOUR)
    assert live.troubles == [("b", "ahead")]
    assert sum(time > live.now for time in released) <= 2
    assert live.now - live.clock <= 15
    live.flow(600, a=0, b=0)
    assert not live.troubles
    assert live.now - live.clock <= 15


@pytest.mark.parametrize(
    ("stream", "ahead"), [("log", 1500), *itertools.product(["log", "new"], [HOUR, DAY, YEAR])]
)
def test_one_users_wrong_clock_moves_nothing(stream, ahead):
    live = busy("log")
    released = live.add(stream, live.now + ahead + np.arange(100), user=7) + live.wait(20)
    released += live.flow(60, log=0)
    assert sum(time > live.now for time in released) == 100
    assert live.now - 15 <= live.clock <= live.now
    assert (live.ordering.late, live.troubles) == (0, [])


def test_a_wrong_clock_moves_nothing_in_a_replay_either():
    live = Streams("log")
    live.add("log", range(-YEAR, 2 * HOUR - YEAR, 5))
    assert DAY - YEAR in live.add("log", DAY - YEAR + np.arange(100), user=7) + live.wait(20)
    assert live.clock < 2 * HOUR - YEAR


@pytest.mark.parametrize("wrong", [DAY, YEAR, -DAY])
def test_the_clock_comes_back_from_a_wrong_first_click(wrong):
    live = Streams("log")
    assert live.add("log", [wrong], user=7) + live.wait(20) == [wrong]
    live.add("log", range(-2 * DAY, HOUR - 2 * DAY, 5))
    live.wait(20)
    assert live.clock == HOUR - 2 * DAY - 5


def test_a_leap_of_a_thin_log_is_believed_once_it_stays_the_last_word():
    live = Streams("log")
    live.add("log", [-7200, -7199, -7198, 0])
    assert live.wait(9) == [-7200, -7199, -7198, 0]
    assert 0 <= live.clock <= 1


def test_a_log_that_is_wholly_in_the_wrong_time_zone_works():
    live = Streams("log")
    released = live.flow(900, log=-9 * HOUR)
    assert released == list(range(9 * HOUR, 9 * HOUR + 895, 5))
    assert not live.troubles


def test_many_clicks_from_long_ago_are_pointed_out_once_and_leave_the_clock(caplog):
    live = busy("log")
    for _ in range(3):
        live.add("old", np.full(500, -DAY))
    live.flow(60, log=0)
    assert caplog.text.count("start with a new state folder") == 1
    assert live.now - live.clock <= 15


def test_equal_times_keep_the_order_of_the_streams():
    live = Streams("older", "newer")
    live.add("newer", [0], page=2)
    live.add("older", [0], page=1)
    live.wait(8)
    assert live.last["page"].tolist() == [1, 2]


@given(st.lists(st.tuples(st.sampled_from("abc"), st.lists(st.integers(0, 900), min_size=1))))
def test_backlogs_merge_in_order_across_restarts(arrivals):
    live, released, sent = Streams(), [], []
    live.behind, newest = dict.fromkeys("abc", True), dict.fromkeys("abc", -YEAR)
    for name, gaps in arrivals:
        times = (newest[name] + np.cumsum(gaps)).tolist()
        newest[name], sent = times[-1], sent + times
        released += live.add(name, times, behind=True) + live.wait(3)
        live.restart()
    live.behind = dict.fromkeys("abc", False)
    assert released + live.wait(300, 10) == sorted(sent)


@pytest.mark.parametrize(("pause", "leap", "believed"), [(5, DAY, 0), (5, HOUR, 0), (900, DAY, 1)])
def test_a_files_last_clicks_count_as_its_end_unless_they_are_far_out(pause, leap, believed):
    clicks = np.zeros(501, CLICK)
    clicks["time"], clicks["user"] = np.arange(501) * pause * SECOND, np.arange(501)
    clicks["time"][-1] += leap * SECOND
    assert believed_end(clicks) == clicks["time"][-2 + believed]
