"""Requests that take memory in proportion to a site's links are answered one at a time."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from fastapi import HTTPException

Answer = TypeVar("Answer")
MAX_WAITING = 32


class RequestQueue:
    """It has a thread of its own: those who wait hold none of the threads that other routes need,
    and each answer reuses the memory that the last one freed.
    """

    def __init__(self, what: str) -> None:
        self._what, self._waiting = what, 0
        self._thread = ThreadPoolExecutor(1, what)

    async def answer(self, work: Callable[[], Answer]) -> Answer:
        if self._waiting >= MAX_WAITING:
            detail = f"{MAX_WAITING} requests for {self._what} are waiting already"
            raise HTTPException(429, detail, {"Retry-After": "5"})
        self._waiting += 1
        try:
            return await asyncio.wrap_future(self._thread.submit(work))
        finally:
            self._waiting -= 1
