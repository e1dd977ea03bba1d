"""Where one stream stands in event time. A time is believed once several users bear it out."""

from dataclasses import dataclass, field
from statistics import median_low

import numpy as np

from navtropy.arrays import Ints, Records
from navtropy.clicks.clock.rhythm import Rhythm
from navtropy.times import HOUR, MINUTE, NEVER

LEAP = 30 * MINUTE
"""A click this far from its neighbours may have a wrong clock."""
MAX_LAG = 3 * HOUR
"""Clicks that keep coming are waited for while they are no further behind the newest."""
RECENT_USERS = 40

_USERS_TO_CONFIRM = 5
_STEADY_GAP = 2 * MINUTE
_STEADY_SPAN = 30 * MINUTE
_TAIL = 1024  # Of a large batch, only so many clicks are looked at closely.


@dataclass
class StreamClock:
    first: int = NEVER
    newest: int = NEVER
    """The latest time that is believed."""
    heard_at: int = NEVER
    """The uptime of its last delivery."""
    drained: bool = False
    """Whether that delivery has been read to its end."""
    steady_since: int = NEVER
    """The end of its last long gap."""
    users: list[int] = field(default_factory=list)
    """Its latest users, by a few bits of their hash, in the order in which they last came."""
    times: list[int] = field(default_factory=list)
    """The last time of each of `users`."""
    offset: int = 0
    """How far its writer's clock is ahead. That much is taken off its times."""
    rhythm: Rhythm = field(default_factory=Rhythm)

    @property
    def recent_duration(self) -> int:
        """How long it took for its latest users to come."""
        return self.newest - sorted(self.times)[len(self.times) // 10]

    @property
    def steady(self) -> bool:
        """Whether it is so busy that a pause means a delay more likely than no clicks."""
        enough = len(self.times) == RECENT_USERS and self.recent_duration <= _STEADY_SPAN
        return enough and self.newest - self.steady_since >= _STEADY_SPAN

    @property
    def leap(self) -> int:
        """How far ahead of its neighbours a click may be, and still be believed."""
        return _STEADY_GAP if self.steady else LEAP

    @property
    def typical_time(self) -> int:
        """That of its latest users, which one or two wrong clocks do not move."""
        return median_low(self.times[-_USERS_TO_CONFIRM:])

    def add_users(self, clicks: Records) -> None:
        # Requests for assets and the like go on while nobody navigates.
        tail = clicks[-8 * _TAIL :]
        tail = (own if len(own := tail[tail["drop"] == 0]) else tail[-1:])[-_TAIL:]
        latest = dict(zip(self.users, self.times, strict=True))
        for user, time in zip((tail["user"] & 0xFFFF).tolist(), tail["time"].tolist(), strict=True):
            latest.pop(user, None)
            latest[user] = time
        self.users, self.times = list(latest)[-RECENT_USERS:], [*latest.values()][-RECENT_USERS:]

    def advance(self, times: Ints, present: int, wall_clock: int) -> None:
        """Move `newest` on to the latest of these times that is believed. Add their users first."""
        latest = max(self.times[-1], sorted(self.times)[-2]) if len(self.times) >= 3 else -NEVER
        if latest < self.newest - MAX_LAG:
            self.newest = NEVER  # All its users have gone back, so the time before was wrong.
        believed = times[times <= self._latest_credible(present, wall_clock)]
        if not len(believed):
            return
        if self.newest == NEVER:
            self.first = self.newest = self.steady_since = int(believed[0])
        running = np.maximum.accumulate(np.maximum(believed, self.newest))
        gaps = np.flatnonzero(np.diff(running, prepend=self.newest) > _STEADY_GAP)
        if len(gaps):
            self.steady_since = int(running[gaps[-1]])
        behind, elapsed = running[-_TAIL:] - believed[-_TAIL:], int(running[-1]) - self.newest
        self.rhythm.add_disorder(behind, len(believed), elapsed)
        self.newest = int(running[-1])

    def _latest_credible(self, present: int, wall_clock: int) -> int:
        typical, future = self.typical_time, wall_clock + MINUTE
        if len(self.users) < 3 and NEVER < present <= future:
            # One or two users cannot outvote the other streams, or the wall clock.
            begun = NEVER < self.first <= self.newest
            return min(max(typical + LEAP if begun else NEVER, present + MINUTE), future)
        latest = max(typical + self.leap, present + MINUTE)
        # Only most of its users together can take the stream into the future.
        return latest if median_low(self.times) > future else min(latest, future)
