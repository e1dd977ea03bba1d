"""A Reader whose clicks go to their users' partitions, through the clicks topic."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from navtropy.runtime.messages import OrderedClicks
from navtropy.runtime.naming import Naming
from navtropy.runtime.reader import Reader
from navtropy.runtime.transport import envelope
from navtropy.runtime.transport.progress import ProgressTopic
from navtropy.runtime.transport.topics import Group, OutputRecord
from navtropy.state.part import Part
from navtropy.times import NEVER

_MOST_AHEAD = 1_000_000  # Clicks that wait for slower partitions, in other workers' memory.


class ClickSender:
    def __init__(
        self, reader: Reader, group: Group, progress: ProgressTopic, number: int, naming: Naming
    ) -> None:
        self._reader, self._naming = reader, naming
        self._group, self._progress, self._number = group, progress, number
        self._clicks: list[OrderedClicks] = []
        self._segment_names: dict[int, str] = {}
        self._ahead = deque[tuple[int, int]]()  # The clock and the clicks of each commit.
        self.unsent = 0

    def step(self) -> None:
        peers = [p.reading.span for n, p in self._progress.partitions.items() if n != self._number]
        clicks = self._reader.step(read=not self._is_far_ahead(), peers=peers)
        self._segment_names |= clicks.segment_names
        if len(clicks.rows):
            self._clicks.append(clicks)
            self.unsent += len(clicks.rows)

    def send(self, until: int) -> list[OutputRecord]:
        self.unsent = 0
        return [*self._send_clicks(until), *self._send_segment_names()]

    def _is_far_ahead(self) -> bool:
        clocks = [each.clock for each in self._progress.partitions.values()]
        counted = min(clocks) if self._progress.complete else NEVER
        while self._ahead and self._ahead[0][0] <= counted:
            self._ahead.popleft()
        return sum(size for _, size in self._ahead) > _MOST_AHEAD

    def _send_clicks(self, until: int) -> Iterator[OutputRecord]:
        """Every partition gets an envelope, because even an empty one tells the time."""
        clicks, self._clicks = OrderedClicks.join(self._clicks), []
        if len(clicks.rows):
            self._ahead.append((until, len(clicks.rows)))
        shares = self._group.partition_of(clicks.rows["user"])
        rows = clicks.rows.take(np.argsort(shares.astype(np.uint16), kind="stable"))
        ends = np.cumsum(np.bincount(shares, minlength=self._group.size))
        for number, share in enumerate(np.split(rows, ends[:-1])):
            packed = envelope.pack(share, clicks.pages, until, naming=self._naming.rules)
            to = self._group.partition("clicks", number)
            yield from envelope.records(to, str(self._number), packed)

    def _send_segment_names(self) -> Iterator[OutputRecord]:
        if names := list(self._segment_names.items()):
            self._segment_names, to = {}, self._group.partition("transitions")
            yield from envelope.records(to, str(self._number), Part(meta={"segment_names": names}))
