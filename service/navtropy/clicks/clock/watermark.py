"""How long each stream is waited for. The event clock is the earliest time that they all allow.

1. A stream with input waiting is always waited for.
2. Any other is waited for as long as its clicks are usually late.
3. A steady stream that stops is waited for up to `max_wait` longer, unless it has been replaced or
   removed. If all streams stop together, what they delivered is counted and the clock stands.
"""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import asdict, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from navtropy.arrays import Records
from navtropy.clicks.clock.present import Present
from navtropy.clicks.clock.rhythm import Rhythm
from navtropy.clicks.clock.stream import LEAP, MAX_LAG, RECENT_USERS, StreamClock
from navtropy.clicks.clock.succession import HANDOVER, End, replaced
from navtropy.sources.source import Progress
from navtropy.times import HOUR, MINUTE, NEVER

_SAME_END = 3 * MINUTE
_OVERDUE = 10 * MINUTE
_BRIEF = 2 * MINUTE
_FAST_CLOCK = 2 * MINUTE
_TIME_ZONE_STEP = 15 * MINUTE


class Span(NamedTuple):
    """The event times that a Reader has seen. Workers tell each other theirs."""

    began: int = NEVER
    """When its youngest stream began."""
    newest: int = NEVER
    expecting: bool = False
    """Whether one of its streams has been quiet for no longer than usual."""


class StreamTrouble(NamedTuple):
    stream: str
    kind: Literal["awaited", "stalled", "silent", "lagging", "ahead"]
    duration: int


class Watermark:
    def __init__(self, hold: int, max_wait: int) -> None:
        self.streams: dict[str, StreamClock] = {}
        self._hold, self._max_wait = hold, max_wait
        self._present = Present()
        self._peers: list[Span] = []
        self._over: set[str] = set()
        """The streams that have been replaced or removed."""
        self._uptime = self._advanced_at = 0
        self._wall_clock = NEVER

    @property
    def span(self) -> Span:
        streams = self.streams.values()
        return Span(
            max((stream.first for stream in streams), default=NEVER),
            max((stream.newest for stream in streams), default=NEVER),
            any(
                self._silence(stream) < self._hold + self._usual_wait(stream) for stream in streams
            ),
        )

    def tick(self, passed: int, wall_clock: int, peers: Iterable[Span] = ()) -> None:
        self._uptime += passed
        self._wall_clock, self._peers = wall_clock, list(peers)
        for stream in self.streams.values():
            leapt = (
                stream.times and stream.times[-1] > stream.newest and not self._delivering(stream)
            )
            if leapt and self._believes_last_leap(stream):
                stream.newest = stream.steady_since = stream.times[-1]
                stream.first = stream.first if stream.first > NEVER else stream.newest
        self._follow_newest()

    def observe(self, name: str, clicks: Records) -> None:
        """Take note of a stream's next clicks. Times from a fast clock are corrected in place."""
        times = clicks["time"]
        oldest = int(np.quantile(times[:1024], 0.1, method="lower"))
        stream = self.streams[name] = self.streams.get(name) or self._begin(oldest)
        # The time that it takes to read a backlog is no lateness of the stream's.
        if stream.drained:
            stream.rhythm.add_delivery(self._lateness(stream, oldest), self._uptime)
        stream.heard_at, stream.drained = self._uptime, False
        times -= stream.offset
        stream.add_users(clicks)
        if change := self._offset(stream) - stream.offset:
            # The clock may have been set in the middle of these clicks.
            times[abs(times - stream.typical_time) < abs(change) // 2] -= change
            stream.offset += change
            stream.times = [min(time, self._wall_clock) for time in stream.times]
            stream.newest = min(stream.newest, self._wall_clock)
            stream.add_users(clicks)
        stream.advance(times, self._present.at(self._uptime), self._wall_clock)
        self._follow_newest()

    def until(self, progress: Mapping[str, Progress], *, many_held: bool) -> int:
        """With `many_held`, a stream that is usually prompt and has nothing is not waited for."""
        for name in self.streams.keys() - progress.keys():
            if self._silence(self.streams[name]) > MAX_LAG and len(self.streams) > 1:
                del self.streams[name]
        superseded, stopped = self._replaced(), self._all_stopped()
        removed = {name for name in self.streams if name not in progress or progress[name].removed}
        self._over, allowed, prompt = superseded | removed, [], []
        for name, place in progress.items():
            stream = self.streams.get(name) or StreamClock()
            stream.drained |= not place.behind
            own = stream.newest - self._disorder(stream, place.behind)
            wait = self._hold if name in superseded else self._usual_wait(stream)
            usual = max(own, self._present.at(self._uptime - wait))
            if place.behind:
                allowed.append(own)
            elif self._is_awaited(name, stream):
                together = stopped and self._present.newest - stream.newest <= _SAME_END
                allowed.append(self._present.newest if together else own)
            elif self._delivering(stream) or wait > 2 * self._hold:
                allowed.append(usual)
            else:
                prompt.append(usual)
        until = min(allowed if many_held and allowed else allowed + prompt, default=NEVER)
        if any(map(self._may_come_in_batches, self.streams.values())):
            until = min(until, self._present.newest)
        return until if until > NEVER // 2 else NEVER

    def troubles(self) -> list[StreamTrouble]:
        found = []
        for name, stream in self.streams.items():
            silence, lag = self._silence(stream), self._present.newest - stream.newest
            if stream.offset and silence < self._max_wait:
                found.append(StreamTrouble(name, "ahead", stream.offset))
            elif not stream.steady or name in self._over:
                continue
            elif silence > self._longest_pause(stream) and lag <= _SAME_END:
                found.append(StreamTrouble(name, "silent", silence))
            elif silence > self._longest_pause(stream) and self._is_awaited(name, stream):
                found.append(StreamTrouble(name, "stalled", silence))
            elif stream.rhythm.known and silence < _OVERDUE and lag > self._max_wait + _OVERDUE:
                found.append(StreamTrouble(name, "lagging", lag))
            elif silence > _OVERDUE and lag > _OVERDUE and self._is_awaited(name, stream):
                found.append(StreamTrouble(name, "awaited", silence))
        return found

    def strays_after(self, name: str, *, backlog: bool) -> int:
        """A stream's clicks after this time are wrongly dated, and are released at once."""
        stream = self.streams.get(name) or StreamClock()
        went_on = stream.times and stream.times[-1] <= stream.newest
        # While any stream has a backlog, the present may yet reach a thin stream's clicks.
        settled = went_on or (not backlog and self._silence(stream) > self._hold)
        return stream.newest + stream.leap if settled and stream.times else -NEVER

    def is_wrong(self, clock: int) -> bool:
        """Whether the input that is coming now shows the event clock to be far ahead of it."""
        heard = [s for s in self.streams.values() if self._silence(s) < self._max_wait]
        if sum(len(s.users) for s in heard if s.newest >= clock - LEAP) >= 3:
            return False
        earlier = [s for s in heard if s.newest < clock - LEAP and not self._silence(s)]
        newest = max((peer.newest for peer in self._peers), default=NEVER)
        by_peers = NEVER < newest < clock - LEAP and self._advanced_at == self._uptime
        return by_peers or sum(len(stream.users) for stream in earlier) >= RECENT_USERS // 2

    def rewind(self, wrong: int) -> int:
        """Forget the streams that were near a wrong time. Returns the newest time of the rest."""
        self.streams = {n: s for n, s in self.streams.items() if s.newest < wrong - LEAP}
        self._present = Present()
        self._follow_newest()
        return self._present.newest

    def save(self) -> dict[str, Any]:
        streams = {name: asdict(stream) for name, stream in self.streams.items()}
        uptimes = [self._uptime, self._advanced_at]
        return {"streams": streams, "present": asdict(self._present), "uptimes": uptimes}

    def restore(self, saved: Mapping[str, Any]) -> None:
        for name, fields in deepcopy(saved["streams"]).items():
            self.streams[name] = StreamClock(**fields | {"rhythm": Rhythm(**fields["rhythm"])})
        self._present = Present(**deepcopy(saved["present"]))
        self._uptime, self._advanced_at = saved["uptimes"]

    def _begin(self, first: int) -> StreamClock:
        """A stream that begins where another ended goes on from it, as after a log's rotation."""
        ended = [s for s in self.streams.values() if -MINUTE <= first - s.newest <= HANDOVER]
        if not ended:
            return StreamClock()
        before = min(ended, key=lambda stream: abs(first - stream.newest))
        # Without the other's users, it is not steady until it has shown itself to be busy.
        inherited = replace(before, users=[], times=[], rhythm=deepcopy(before.rhythm))
        return replace(inherited, first=first, offset=0, drained=True)

    def _believes_last_leap(self, stream: StreamClock) -> bool:
        """Whether a stream's last click is right, now that none has followed it.

        On a thin log every click is a leap. A busy one does not skip half a day.
        """
        newest = self._present.newest
        leap = stream.times[-1] - newest
        if stream.times[-1] > self._wall_clock + MINUTE:
            return leap <= LEAP and newest > self._wall_clock
        return leap < 12 * HOUR or not any(each.steady for each in self.streams.values())

    def _follow_newest(self) -> None:
        newest = max(span.newest for span in (self.span, *self._peers))
        if newest < self._present.newest - LEAP:
            self._present = Present()
        if newest > self._present.newest:
            self._advanced_at = self._uptime
            self._present.advance(self._uptime, newest, self._hold // 4)

    def _offset(self, stream: StreamClock) -> int:
        """A clock is fast if it is in the future while another agrees with the wall clock."""
        ahead = stream.typical_time + stream.offset - self._wall_clock
        if ahead <= MINUTE:
            return 0
        others = [other.newest for other in self.streams.values() if other is not stream]
        lags = (self._wall_clock - time for time in others + [peer.newest for peer in self._peers])
        believed = any(-MINUTE <= lag <= self._max_wait for lag in lags)
        if not believed or len(stream.users) < 3 or ahead - stream.offset <= _FAST_CLOCK:
            return stream.offset
        zone = round(ahead / _TIME_ZONE_STEP) * _TIME_ZONE_STEP
        return zone if abs(zone - ahead) < _FAST_CLOCK else ahead

    def _replaced(self) -> set[str]:
        recent = self._present.newest - MAX_LAG
        streams = {name: s for name, s in self.streams.items() if s.newest > recent}
        peers = {f"peer {number}": peer for number, peer in enumerate(self._peers)}
        ends = [End(peer.newest, name, peer.newest + HANDOVER) for name, peer in peers.items()]
        for name, stream in streams.items():
            # A later stream says nothing of one whose next batch may still be due.
            pause = HANDOVER if stream.rhythm.lateness > _BRIEF else self._max_wait
            ends.append(End(stream.newest, name, stream.newest + pause))
        beginnings = [(stream.first, name) for name, stream in streams.items()]
        return replaced(ends, beginnings + [(peer.began, name) for name, peer in peers.items()])

    def _lateness(self, stream: StreamClock, oldest: int) -> int:
        if oldest < self._present.newest - MAX_LAG:
            return 0  # An old log, or a wrong clock. Waiting would not help.
        lateness = self._present.lateness(oldest - stream.offset, self._uptime)
        if stream.steady:  # Its clicks never pause, so they have waited for this delivery.
            lateness = max(lateness, self._silence(stream))
        return min(lateness, self._max_wait)

    def _silence(self, stream: StreamClock) -> int:
        return self._uptime - stream.heard_at

    def _delivering(self, stream: StreamClock) -> bool:
        return self._silence(stream) < self._hold

    def _disorder(self, stream: StreamClock, behind: bool) -> int:
        least = self._hold if behind or self._delivering(stream) else 0
        return max(min(stream.rhythm.disorder, self._max_wait), least)

    def _usual_wait(self, stream: StreamClock) -> int:
        return self._hold + min(stream.rhythm.lateness, self._max_wait)

    def _normal_pause(self, stream: StreamClock) -> int:
        return self._usual_wait(stream) if stream.rhythm.known else self._max_wait

    def _longest_pause(self, stream: StreamClock) -> int:
        return self._normal_pause(stream) + max(_OVERDUE, stream.recent_duration)

    def _is_awaited(self, name: str, stream: StreamClock) -> bool:
        if not stream.steady or (name in self._over and not self._delivering(stream)):
            return False
        silence, usual = self._silence(stream), self._normal_pause(stream)
        lag = self._present.newest - stream.newest
        if silence <= self._usual_wait(stream):
            return lag <= MAX_LAG
        return max(silence, lag) <= usual + self._max_wait

    def _all_stopped(self) -> bool:
        return not any(span.expecting for span in (self.span, *self._peers))

    def _may_come_in_batches(self, stream: StreamClock) -> bool:
        """Until its next delivery, the end of a backlog must not be taken for silence."""
        backlog = len(stream.users) == RECENT_USERS and stream.newest - stream.first > HOUR
        latest = stream.newest == self._present.newest
        return (
            backlog
            and latest
            and not stream.rhythm.known
            and self._silence(stream) < self._max_wait
        )


def has_gone_back(clock: int, until: int) -> bool:
    """Whether the stage before has put its clock back, so that this one must follow."""
    return NEVER < until < clock - LEAP
