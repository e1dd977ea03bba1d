"""Putting clicks in time order. Live ones are held until the event clock reaches them."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from navtropy.arrays import Ids, Mask, Records, joined
from navtropy.clicks.batch import CLICK, count_clicks
from navtropy.clicks.clock.stream import LEAP
from navtropy.clicks.clock.watermark import Watermark
from navtropy.sources.source import Progress
from navtropy.state.part import Part
from navtropy.times import MINUTE, NEVER, to_datetime

log = logging.getLogger(__name__)

MOST_HELD = 5_000_000

_PAUSE_AT = 250_000
_CHUNK = 16_384  # Smaller deliveries are joined, so that a long wait makes no long list.
_FEW = 1000


@dataclass
class _Chunk:
    clicks: Records
    earliest: int
    latest: int

    @classmethod
    def of(cls, clicks: Records) -> "_Chunk":
        return cls(clicks, int(clicks["time"].min()), int(clicks["time"].max()))


class Ordering:
    def __init__(self, hold: int, max_wait: int) -> None:
        self.watermark = Watermark(hold, max_wait)
        self.until = NEVER
        """The event clock."""
        self.held_clicks = self.released_clicks = self.late = 0
        self._far_behind = 0
        self._held: dict[str, list[_Chunk]] = {}
        self._last_released = NEVER

    def __len__(self) -> int:
        return sum(len(chunk.clicks) for chunks in self._held.values() for chunk in chunks)

    @property
    def held(self) -> Records:
        return joined([np.zeros(0, CLICK), *(c.clicks for own in self._held.values() for c in own)])

    def add(self, name: str, clicks: Records) -> None:
        if not len(clicks):
            return
        self.watermark.observe(name, clicks)
        self._note_late(name, clicks)
        self.held_clicks += count_clicks(clicks)
        chunks = self._held.setdefault(name, [])
        if chunks and len(chunks[-1].clicks) + len(clicks) < _CHUNK:
            clicks = joined([chunks.pop().clicks, clicks])
        chunks.append(_Chunk.of(clicks))

    def release(self, progress: Mapping[str, Progress], wall_clock: int) -> Records:
        """The clicks that are due, in order. `until` moves on, or back if it was wrong."""
        # The clock does not go back for an old log that is added to what has been counted.
        if self.until > wall_clock + MINUTE:
            self._rewind_if_wrong(self.until)
        elif self.released_clicks < _FEW:
            self._rewind_if_wrong(self._last_released)
        size = len(self)
        self.until = max(self.until, self.watermark.until(progress, many_held=size >= _PAUSE_AT))
        if size > MOST_HELD:
            self.until = max(self.until, int(np.quantile(self.held["time"], 0.2)))
        backlog = any(place.behind for place in progress.values())

        def due(name: str, chunk: _Chunk) -> Mask | None:
            strays_after = self.watermark.strays_after(name, backlog=backlog)
            if self.until < chunk.earliest and chunk.latest <= strays_after:
                return None
            times = chunk.clicks["time"]
            return np.asarray((times <= self.until) | (times > strays_after))

        # Equal times keep the order of the streams, in which older files come first.
        names = [*(self._held.keys() - progress.keys()), *(n for n in progress if n in self._held)]
        clicks = self._take(names, due)
        if len(clicks):
            self._last_released = max(self._last_released, min(int(clicks[-1]["time"]), self.until))
        return clicks

    def release_user(self, user: int) -> Records:
        return self._take(list(self._held), lambda _, c: c.clicks["user"] == np.uint64(user))

    def paused(self, progress: Mapping[str, Progress]) -> set[str]:
        """The streams that are too far ahead to be worth reading now."""
        streams = self.watermark.streams
        behind = [streams.get(name) for name, place in progress.items() if place.behind]
        if not behind or len(self) < _PAUSE_AT:
            return set()
        slowest = min(stream.newest if stream else NEVER for stream in behind)
        return {name for name, stream in streams.items() if stream.newest > slowest}

    def renumber(self, pages: Ids) -> None:
        for chunks in self._held.values():
            for chunk in chunks:
                chunk.clicks["page"] = pages.take(chunk.clicks["page"])

    def save(self) -> Part:
        meta = {
            "held": {name: sum(len(c.clicks) for c in own) for name, own in self._held.items()},
            "watermark": self.watermark.save(),
            "times": [self.until, self._last_released],
            "counts": [self.released_clicks, self.late],
        }
        return Part({"held": self.held}, meta)

    def restore(self, part: Part) -> None:
        held = part.arrays["held"]
        self.held_clicks = count_clicks(held)
        for name, size in part.meta["held"].items():
            own, held = held[:size], held[size:]
            self._held[name] = [_Chunk.of(own[at : at + _CHUNK]) for at in range(0, size, _CHUNK)]
        self.watermark.restore(part.meta["watermark"])
        self.until, self._last_released = part.meta["times"]
        self.released_clicks, self.late = part.meta["counts"]

    def _rewind_if_wrong(self, doubted: int) -> None:
        if not self.watermark.is_wrong(doubted):
            return
        held = (chunk.earliest for chunks in self._held.values() for chunk in chunks)
        clock = min([self.watermark.rewind(doubted), *held])
        log.warning(
            "the clock had been moved to %s by clicks with wrong times; it goes back to %s",
            *(f"{to_datetime(time):%Y-%m-%dT%H:%M:%SZ}" for time in (self.until, clock)),
        )
        self.until = self._last_released = clock

    def _note_late(self, name: str, clicks: Records) -> None:
        times, before = clicks["time"], self._far_behind
        late = times[(times < self._last_released) & (clicks["drop"] == 0)]
        self.late += len(late)
        self._far_behind += int(np.count_nonzero(late < self._last_released - LEAP))
        if before < 100 <= self._far_behind:
            log.warning(
                "%s has clicks from well before %s, up to which all was counted. They add to the"
                " totals, but not to recent entropy or alerts. For older logs, start with a new"
                " state folder and name them all; otherwise check the writer's clock and time zone",
                name, f"{to_datetime(self._last_released):%Y-%m-%dT%H:%M:%SZ}",
            )  # fmt: skip

    def _take(self, names: list[str], chosen: Callable[[str, _Chunk], Mask | None]) -> Records:
        taken = [np.zeros(0, CLICK)]
        for name in names:
            kept = []
            for chunk in self._held.pop(name):
                if (due := chosen(name, chunk)) is None or not due.any():
                    kept.append(chunk)
                elif due.all():
                    taken.append(chunk.clicks)
                else:
                    taken.append(chunk.clicks.compress(due))
                    kept.append(_Chunk.of(chunk.clicks.compress(~due)))
            if kept:
                self._held[name] = kept
        clicks = in_time_order(joined(taken))
        self.held_clicks -= (count := count_clicks(clicks))
        self.released_clicks += count
        return clicks


def believed_end(clicks: Records) -> int:
    """The last time of some sorted clicks, leaving out a few strays that come long after the rest.

    Strays are those of one or two users, or at most one click in 1,000. Long is longer than the
    200 clicks before them took, so that the gaps of a thin log are believed.
    """
    times, users = clicks["time"][-2 * _FEW :], clicks["user"][-2 * _FEW :]
    for last in np.flatnonzero(np.diff(times) > 10 * MINUTE).tolist():
        strays = users[last + 1 :]
        few = len(np.unique(strays)) <= 2 or len(strays) <= len(clicks) // 1000
        if few and last >= 200 and times[last + 1] - times[last] > times[last] - times[last - 200]:
            return int(times[last])
    return int(times[-1])


def in_time_order(clicks: Records) -> Records:
    """Equal times keep their order."""
    times = clicks["time"]
    if (times[1:] >= times[:-1]).all():
        return clicks
    return clicks.take(np.argsort(times, kind="stable"))
