"""How other threads reach the tables: the owning thread runs their requests between batches.

So no table needs a lock, and none is ever seen half changed.
"""

import queue
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from navtropy.errors import NavtropyError

Answer = TypeVar("Answer")


class TaskRequests:
    def __init__(self) -> None:
        self._waiting = queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]]()
        self._closed = False

    def ask(self, request: Callable[[], Answer]) -> Answer:
        answer = Future[Answer]()
        self._waiting.put((request, answer))
        if self._closed:
            self.close()
        return answer.result()

    def wake(self) -> None:
        self._waiting.put((lambda: None, Future()))

    def run(self, wait: float) -> None:
        """Run those that are waiting, or else the first to come within `wait` seconds."""
        for _ in range(max(self._waiting.qsize(), 1)):
            try:
                request, answer = self._waiting.get(timeout=wait)
            except queue.Empty:
                return
            try:
                if self._closed:
                    raise NavtropyError("the service is stopping")
                answer.set_result(request())
            except Exception as error:
                answer.set_exception(error)

    def close(self) -> None:
        self._closed = True
        self.run(0)
