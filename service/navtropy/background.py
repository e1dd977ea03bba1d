"""Overlapping one step of work with the next, which pays because kernels and reads free the GIL."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")


def in_background(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, of which another thread makes each while the one before is in use.

    That thread is waited for at the end, so it must not block for long, as on a terminal.
    """
    with ThreadPoolExecutor(1, "read-ahead") as thread:
        pending = thread.submit(next, items, None)
        while (item := pending.result()) is not None:
            pending = thread.submit(next, items, None)
            yield item
