from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from navtropy.clicks.batch import CLICK
from navtropy.runtime.transport import envelope
from navtropy.runtime.transport.merge import Merge
from navtropy.state.part import Part
from navtropy.times import NEVER


def sent(sender, times, until, **meta):
    rows = np.zeros(len(times), CLICK)
    rows["time"] = times
    return list(envelope.records(None, str(sender), Part({"rows": rows}, meta | {"until": until})))


def logged(records):
    return [SimpleNamespace(key=r.key, value=r.value, offset=n) for n, r in enumerate(records)]


def feed(merge, records):
    for record in records:
        merge.add(record)
    return sorted(time for _, rows in merge.release() for time in rows["time"].tolist())


def test_rows_wait_for_the_slowest_sender():
    merge = Merge(2, None)
    log = logged(sent(0, [1, 5, 9], 10) + sent(1, [2], 6) + sent(1, [], 20))
    assert (feed(merge, log[:1]), merge.clock) == ([], NEVER)
    assert (feed(merge, log[1:2]), merge.clock, merge.done) == ([1, 2, 5], 6, 0)
    assert (feed(merge, log[2:]), merge.clock, merge.done) == ([9], 10, 3)


def test_the_clock_goes_back_once_every_sender_has():
    merge, wrong = Merge(2, None), 10**15
    feed(merge, logged(sent(0, [wrong + 5], wrong + 9) + sent(1, [], wrong)))
    assert (feed(merge, logged(sent(0, [1], 10))), merge.clock) == ([1], wrong)
    assert (feed(merge, logged(sent(1, [15], 20))), merge.clock) == ([wrong + 5], 10)


def test_a_row_with_a_wrong_time_does_not_wait_for_it():
    merge = Merge(1, None)
    assert (feed(merge, logged(sent(0, [1, 10**15], 5))), merge.clock) == ([1, 10**15], 5)


def test_large_envelopes_survive_being_mixed_and_a_restore_amid_them():
    first, second = sent(0, np.arange(40_000), 10**6), sent(1, np.arange(25_000), 20_000)
    assert len(first) == 3 and len(second) == 2
    log = logged([first[0], second[0], first[1], second[1], first[2], *sent(1, [], 10**6)])
    for cut in range(len(log)):
        merge = Merge(2, None)
        before = feed(merge, log[:cut])
        merge = Merge(2, merge.save())
        assert sorted(before + feed(merge, log[merge.done :])) == sorted(
            [*range(40_000), *range(25_000)]
        )


sendings = st.tuples(
    st.integers(0, 2), st.lists(st.integers(0, 60), max_size=4), st.integers(0, 50)
)


@given(st.lists(sendings, max_size=20), st.lists(st.tuples(st.integers(0, 6), st.booleans())))
def test_every_row_comes_once_whenever_the_reader_is_replaced(envelopes_sent, steps):
    closing = [(sender, [], 100) for sender in range(3)]
    log = logged([record for each in envelopes_sent + closing for record in sent(*each)])
    merge, at, released = Merge(3, None), 0, []
    for count, replaced in [*steps, (len(log), False)]:
        released += feed(merge, log[at : at + count])
        at += count
        if replaced:
            merge = Merge(3, Part.from_bytes(merge.save().to_bytes()))
            at = merge.done
    assert sorted(released) == sorted(time for _, times, _ in envelopes_sent for time in times)
