"""What the service needs of a source."""

from collections import Counter
from collections.abc import Set
from dataclasses import dataclass, field
from typing import Any, Protocol

Position = dict[str, Any]
"""How far a source has been read, as JSON."""


@dataclass
class Chunk:
    """The next whole lines of one stream: a file under any of its names, or a partition."""

    stream: str
    data: bytes
    dropped: Counter[str] = field(default_factory=Counter)
    """Records that the source itself had to pass over, by reason."""

    def __bool__(self) -> bool:
        return bool(self.data or self.dropped)


@dataclass(frozen=True)
class Progress:
    """Where the reading of one stream stands."""

    behind: bool
    """More is waiting, or may be. Clicks of other streams are not counted past such a stream."""
    lag: int = 0
    """What is waiting, in the source's `lag_unit`."""
    removed: bool = False
    """Its file is gone, as when a container has been replaced."""


class Source(Protocol):
    """One thread makes every call."""

    name: str
    """Safe to log and to use as a label."""
    lag_unit: str
    """`bytes` or `records`."""
    reachable: bool

    @property
    def fault(self) -> str | None:
        """Why it cannot be read, if that is known."""

    def poll(self, paused: Set[str]) -> list[Chunk]:
        """Read what is ready from all but the paused streams, without waiting long."""

    def streams(self) -> dict[str, Progress]:
        """Every stream that may still yield a chunk, as of the last poll."""

    def position(self) -> Position:
        """The place just after the chunks returned so far. It shares nothing with the source."""

    def saved(self, latest: Position, oldest: Position) -> None:
        """A checkpoint at `latest` is safe, and no restart will begin before `oldest`."""

    def close(self) -> None: ...
