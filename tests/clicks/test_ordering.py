import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from navtropy.clicks.batch import CLICK
from navtropy.clicks.ordering import Ordering
from navtropy.sources.source import Progress
from navtropy.state.part import Part
from navtropy.times import SECOND

START = 1_700_000_000
YEAR = 365 * 86_400


class Streams:
    """An ordering that is spoken to in seconds from `START`, which is also the wall clock."""

    def __init__(self, *names):
        self.ordering = Ordering(CLICK, 8 * SECOND)
        self.behind = dict.fromkeys(names, False)

    @property
    def progress(self):
        return {name: Progress(behind) for name, behind in self.behind.items()}

    def add(self, name, times, behind=False, page=0):
        clicks = np.zeros(len(times), CLICK)
        clicks["time"], clicks["page"] = (np.array(times) + START) * SECOND, page
        self.ordering.add(name, clicks)
        self.behind[name] = behind
        return self.wait(0)

    def wait(self, seconds, reachable=True):
        released = []
        for passed in [0] + [SECOND] * seconds:
            self.ordering.tick(passed, caught_up=reachable and not any(self.behind.values()))
            self.last, until = self.ordering.release(self.progress, START * SECOND)
            released += (self.last["time"] // SECOND - START).tolist()
        self.clock = until // SECOND - START
        return released


def test_lines_out_of_order_are_put_right():
    live = Streams("log")
    released = live.add("log", [0]) + live.add("log", [10]) + live.add("log", [5])
    assert released + live.wait(8) == [0, 5, 10]
    assert live.ordering.late == 0


def test_a_later_click_is_counted_and_tallied():
    live = Streams("log")
    assert live.add("log", [0, 100, 200]) == [0, 100]
    assert live.add("log", [50]) == [50]
    assert live.ordering.late == 1


def test_the_clock_runs_on_only_while_caught_up_and_reachable():
    live = Streams("log")
    live.add("log", [0])
    assert live.wait(108) == [0]
    assert live.clock == 100
    live.wait(50, reachable=False)
    assert live.clock == 100
    live.behind["log"] = True
    live.wait(50)
    assert live.clock <= 100


def test_clicks_after_a_quiet_spell_are_held_again():
    live = Streams("log")
    live.add("log", [0])
    live.wait(600)
    assert live.add("log", [3]) + live.add("log", [2]) == []
    assert live.wait(8) == [2, 3]


def test_a_stream_hours_ahead_waits_for_one_that_is_behind():
    live = Streams("ahead", "slow")
    live.behind["slow"] = True
    assert live.add("ahead", [20_000, 20_001]) + live.wait(60) == []
    assert live.add("slow", [0, 10, 20], behind=True) == [0, 10]
    assert live.add("slow", [30]) + live.wait(8) == [20, 30, 20_000, 20_001]


def test_a_burst_waits_for_the_streams_that_have_yet_to_deliver():
    live = Streams("first", "second")
    assert live.add("first", [0, 600, 1200]) + live.wait(1) == []
    assert live.add("second", [1, 601, 1201]) + live.wait(8) == [0, 1, 600, 601, 1200, 1201]
    assert live.ordering.late == 0


def test_an_idle_or_lagging_stream_holds_no_click_for_long():
    live = Streams("idle", "lagging", "busy")
    released = live.add("busy", [100])
    for second in range(8):
        released += live.add("lagging", [second]) + live.wait(1)
    assert 100 in released


def test_streams_far_ahead_are_paused_once_much_is_held():
    live = Streams("old", "new")
    live.add("old", [0, 1], behind=True)
    assert live.ordering.paused(live.progress) == set()
    live.add("new", np.full(300_000, 90_000), behind=True)
    assert live.ordering.paused(live.progress) == {"new"}


def test_a_wrong_clock_is_counted_but_moves_nothing():
    live = Streams("log")
    assert YEAR in live.add("log", [0, 1, YEAR, 2])
    assert live.add("log", [3, 4, 2 * YEAR]) == []
    assert 2 * YEAR in live.wait(8)
    assert live.clock == 4


def test_a_leap_is_believed_when_it_is_borne_out_or_stays_the_last_word():
    live = Streams("log")
    live.add("log", [-7200, -7199, -7198, 0])
    assert live.wait(8) == [-7200, -7199, -7198, 0]
    assert live.clock == 0
    assert live.add("log", YEAR + 60 * np.arange(100))
    assert live.clock > YEAR


@pytest.mark.parametrize("stream", ["log", "new"])
@pytest.mark.parametrize("ahead", [1500, 7200, YEAR])
def test_a_few_clicks_from_a_fast_clock_move_nothing(stream, ahead):
    live = Streams("log")
    live.add("log", [-30, -20, -10])
    released = live.add(stream, ahead + np.arange(5)) + live.add(stream, [0]) + live.wait(8)
    assert len(released) == 7
    assert live.clock == 0


@pytest.mark.parametrize("ahead", [120, 7200, 43_200])
def test_a_fast_clock_moves_nothing_even_if_all_is_quiet_after_it(ahead):
    live = Streams("log")
    live.add("log", [-30, -20, -10])
    assert ahead in live.add("log", [ahead]) + live.wait(18)
    assert live.clock == 0
    live.add("log", [1])
    assert live.ordering.late == 0


def test_many_clicks_from_long_ago_are_pointed_out_once(caplog):
    live = Streams("log")
    live.add("log", [-100, -50, 0])
    live.add("log", np.full(500, -600))
    assert not caplog.records
    for _ in range(3):
        live.add("log", np.full(500, -86_400))
    assert caplog.text.count("start with a new state folder") == 1


def test_input_that_begins_in_the_future_is_believed():
    live = Streams("log")
    assert live.add("log", [YEAR, YEAR + 600, YEAR + 1200]) == [YEAR, YEAR + 600]
    assert live.add("log", [YEAR + 1800]) == [YEAR + 1200]


def test_equal_times_keep_the_order_of_the_streams():
    live = Streams("older", "newer")
    live.add("newer", [0], page=2)
    live.add("older", [0], page=1)
    live.wait(8)
    assert live.last["page"].tolist() == [1, 2]


@given(st.lists(st.tuples(st.sampled_from("abc"), st.lists(st.integers(0, 5000), min_size=1))))
def test_backlogs_merge_in_order_across_restarts(arrivals):
    live, released, sent = Streams(), [], []
    live.behind, newest = dict.fromkeys("abc", True), dict.fromkeys("abc", -YEAR)
    for name, gaps in arrivals:
        times = (newest[name] + np.cumsum(gaps)).tolist()
        newest[name], sent = times[-1], sent + times
        released += live.add(name, times, behind=True) + live.wait(3)
        saved, live.ordering = live.ordering.save().to_bytes(), Ordering(CLICK, 8 * SECOND)
        live.ordering.restore(Part.from_bytes(saved))
    live.behind = dict.fromkeys("abc", False)
    assert released + live.wait(9) == sorted(sent)
