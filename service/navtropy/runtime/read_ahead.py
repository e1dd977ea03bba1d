"""The queue between a Reader and the other stages in one process."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

from navtropy.runtime.messages import InputReport, OrderedClicks
from navtropy.runtime.reader import Reader


class Delivery(NamedTuple):
    clicks: OrderedClicks
    reading: InputReport
    """Where the reading stood just after these clicks."""
    more: bool
    """Whether there may be more to read at once."""


class ReadAhead:
    """While there is a backlog, another thread reads the next batch as the last one is counted.

    It holds one batch at most. Others may use the Reader only after `drain`.
    """

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._thread = ThreadPoolExecutor(1, "reader")
        self._next: Future[Delivery] | None = None

    def next(self) -> Delivery:
        delivery = self.drain() or self._read()
        if any(source.behind for source in delivery.reading.sources) and delivery.more:
            self._next = self._thread.submit(self._read)
        return delivery

    def drain(self) -> Delivery | None:
        """The batch that was being read, if any."""
        pending, self._next = self._next, None
        return pending.result() if pending else None

    def close(self) -> None:
        self._thread.shutdown()

    def _read(self) -> Delivery:
        clicks = self._reader.step()
        clicks = replace(clicks, pages=clicks.pages.frozen())
        return Delivery(clicks, self._reader.report(), self._reader.busy)
