"""Putting live clicks in time order, and the event clock that comes of it.

Clicks are released up to a time `until`, which is:

- never past a stream that is behind, so a stream that is hours ahead has to wait;
- otherwise `hold` before the slowest stream, if all are delivering or much is held;
- but at least the newest time seen `hold` ago, so that no stream delays another for longer;
- and, once all is quiet, that time plus the time that passes.
"""

import logging
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from navtropy.arrays import Ids, Ints, Mask, Records, joined
from navtropy.sources.source import Progress
from navtropy.state.part import Part
from navtropy.times import DAY, MINUTE, NEVER, to_datetime, wall_clock

log = logging.getLogger(__name__)

_LEAP = 30 * MINUTE  # A click this far ahead of its neighbours may have a wrong clock.
_WITNESSES = 100  # Fewer clicks than this may all come from one wrong clock.
_PAUSE_AT = 250_000
_MOST_HELD = 2_000_000


@dataclass
class _Stream:
    held: list[Records] = field(default_factory=list)
    newest: int = NEVER
    """The latest time that the clicks around it bear out."""
    last_times: list[int] = field(default_factory=list)
    heard_at: int = NEVER
    in_future: int = 0
    """How many of its latest clicks, in a row, are dated later than a right clock could be."""


class Ordering:
    """Holds any records that have a `time`. Time passes only through `tick`."""

    def __init__(self, dtype: np.dtype[np.void], hold: int) -> None:
        self.late = self._far_behind = 0
        self._none = np.zeros(0, dtype)
        self._hold = hold
        self._streams: dict[str, _Stream] = {}
        self._arrivals: deque[tuple[int, int]] = deque()  # When, and the newest time by then.
        self._now = 0
        self._settled = NEVER
        self._run_on = 0
        self._released = NEVER
        self._wall_clock = wall_clock()

    def __len__(self) -> int:
        return sum(len(held) for stream in self._streams.values() for held in stream.held)

    @property
    def held(self) -> Records:
        return joined([self._none, *(held for s in self._streams.values() for held in s.held)])

    def add(self, name: str, clicks: Records) -> None:
        if not len(clicks):
            return
        stream, times = self._streams.setdefault(name, _Stream()), clicks["time"]
        self._note_late(name, times)
        earlier = np.array(stream.last_times, np.int64)
        stream.last_times = (stream.last_times + times[-3:].tolist())[-3:]
        believed = sorted(stream.last_times)[(len(stream.last_times) - 1) // 2] + _LEAP
        believed = self._short_of_the_future(believed, stream, times)
        for seen in (earlier, times):
            stream.newest = int(seen.max(where=seen <= believed, initial=stream.newest))
        stream.held.append(clicks)
        stream.heard_at, self._run_on = self._now, 0
        self._arrivals.append((self._now, stream.newest))

    def tick(self, passed: int, *, caught_up: bool) -> None:
        self._now += passed
        if caught_up and not self._arrivals:
            self._run_on += passed
        while self._arrivals and self._arrivals[0][0] + self._hold <= self._now:
            self._settled = max(self._settled, self._arrivals.popleft()[1])

    def release(self, progress: Mapping[str, Progress], wall_clock: int) -> tuple[Records, int]:
        """The clicks that are due, in order, and the time up to which all are now counted."""
        self._wall_clock = wall_clock
        strays = {name for name in self._streams if self._has_strays(name, progress)}
        until = self._until(progress)
        if len(self) > _MOST_HELD:
            until = max(until, int(np.median(self.held["time"])))

        def is_due(name: str, clicks: Records) -> Mask:
            due: Mask = clicks["time"] <= until
            return due | (clicks["time"] > self._streams[name].newest) if name in strays else due

        # Equal times keep the order of the streams, in which older files come first.
        known = [name for name in progress if name in self._streams]
        clicks = self._take(
            [name for name in self._streams if name not in progress] + known, is_due
        )
        for name in self._streams.keys() - progress.keys():
            if not self._streams[name].held:
                del self._streams[name]
        if len(clicks):
            self._released = max(self._released, min(int(clicks[-1]["time"]), until))
        return clicks, until

    def release_user(self, user: int) -> Records:
        return self._take(list(self._streams), lambda _, clicks: clicks["user"] == np.uint64(user))

    def paused(self, progress: Mapping[str, Progress]) -> set[str]:
        """The streams that are too far ahead to be worth reading now."""
        slowest = self._slowest_behind(progress)
        if slowest is None or len(self) < _PAUSE_AT:
            return set()
        return {name for name, stream in self._streams.items() if stream.newest > slowest}

    def renumber(self, pages: Ids) -> None:
        for stream in self._streams.values():
            stream.held = [joined([clicks]) for clicks in stream.held]
            for clicks in stream.held:
                clicks["page"] = pages[clicks["page"]]

    def save(self) -> Part:
        streams = {
            name: vars(stream) | {"held": sum(map(len, stream.held))}
            for name, stream in self._streams.items()
        }
        clocks = [self._now, self._settled, self._run_on, self._released]
        meta = {"streams": streams, "arrivals": list(self._arrivals), "clocks": clocks}
        return Part({"held": self.held}, meta | {"late": self.late})

    def restore(self, part: Part) -> None:
        held = part.arrays["held"]
        for name, saved in part.meta["streams"].items():
            own, held = held[: saved["held"]], held[saved["held"] :]
            self._streams[name] = _Stream(**saved | {"held": [own] if len(own) else []})
        self._arrivals = deque((at, newest) for at, newest in part.meta["arrivals"])
        self._now, self._settled, self._run_on, self._released = part.meta["clocks"]
        self.late = part.meta["late"]

    def _note_late(self, name: str, times: Ints) -> None:
        late, before = times[times < self._released], self._far_behind
        self.late += len(late)
        self._far_behind += int(np.count_nonzero(late < self._released - _LEAP))
        if before < _WITNESSES <= self._far_behind:
            log.warning(
                "%s has clicks from well before %s, up to which all was counted. They add to the"
                " totals, but not to recent entropy or alerts. For older logs, start with a new"
                " state folder and name them all; otherwise check the writer's clock and time zone",
                name, f"{to_datetime(self._released):%Y-%m-%dT%H:%M:%SZ}",
            )  # fmt: skip

    def _short_of_the_future(self, believed: int, stream: _Stream, times: Ints) -> int:
        """The clock never goes back, so it takes a long run of clicks to move it into the future.

        Input that has been in the future from its start is believed.
        """
        horizon = self._horizon(stream)
        sound = np.flatnonzero(times[-_WITNESSES:][::-1] <= horizon)
        stream.in_future = int(sound[0]) if len(sound) else stream.in_future + len(times)
        if stream.in_future >= _WITNESSES or (self._known(stream) == NEVER and not len(sound)):
            return believed
        return min(believed, horizon)

    def _known(self, stream: _Stream) -> int:
        return max(self._settled, self._released, stream.newest)

    def _horizon(self, stream: _Stream) -> int:
        """The latest time to which a few clicks can move the clock."""
        known, present = self._known(stream), self._wall_clock + MINUTE
        return present if known <= present else known + DAY

    def _has_strays(self, name: str, progress: Mapping[str, Progress]) -> bool:
        """Whether clicks beyond the stream's newest are to be counted without moving the clock.

        They are if the stream went on at its old time. A leap that stays the last word is believed,
        unless it lands in the future.
        """
        stream = self._streams[name]
        last = stream.last_times[-1]
        if last <= stream.newest:
            return True
        if self._is_delivering(stream) or (name in progress and progress[name].behind):
            return False
        if last <= self._horizon(stream):
            stream.newest, self._settled = last, max(self._settled, last)
        return True

    def _until(self, progress: Mapping[str, Progress]) -> int:
        delivering = {n: s.newest for n, s in self._streams.items() if self._is_delivering(s)}
        until = self._settled + self._run_on
        # In a burst, the first stream to deliver must give the quiet ones time to join in.
        if delivering and (progress.keys() <= delivering.keys() or len(self) >= _PAUSE_AT):
            until = max(until, min(delivering.values()) - self._hold)
        slowest = self._slowest_behind(progress)
        until = until if slowest is None else min(until, slowest - self._hold)
        return until if until > NEVER // 2 else NEVER

    def _is_delivering(self, stream: _Stream) -> bool:
        return stream.heard_at + self._hold > self._now

    def _slowest_behind(self, progress: Mapping[str, Progress]) -> int | None:
        behind = (self._streams.get(name) for name, place in progress.items() if place.behind)
        return min((stream.newest if stream else NEVER for stream in behind), default=None)

    def _take(self, names: list[str], chosen: Callable[[str, Records], Mask]) -> Records:
        taken = [self._none]
        for name in names:
            stream = self._streams[name]
            if stream.held:
                clicks = stream.held[0] if len(stream.held) == 1 else joined(stream.held)
                due = chosen(name, clicks)
                taken.append(clicks.compress(due))
                rest = clicks.compress(~due) if len(taken[-1]) else clicks
                stream.held = [rest] if len(rest) else []
        return in_time_order(joined(taken))


def believed_end(times: Ints) -> int:
    """The last of some sorted times, but for a few strays that come over a week after the rest."""
    tail = times[-1 - min(len(times) // 1000, _WITNESSES) :]
    leaps = np.flatnonzero(np.diff(tail) > 7 * DAY)
    return int(tail[leaps[0]] if len(leaps) else tail[-1])


def in_time_order(clicks: Records) -> Records:
    """Equal times keep their order."""
    times = clicks["time"]
    if (times[1:] >= times[:-1]).all():
        return clicks
    return clicks.take(np.argsort(times, kind="stable"))
