"""What the service asks of a place for checkpoints."""

from typing import Protocol

from navtropy.state.part import Parts


class Store(Protocol):
    def load(self) -> Parts | None:
        """The latest whole checkpoint, or None only if there has never been one."""

    def commit(self, parts: Parts) -> None:
        """Save all of the parts or, with an OSError, leave the last checkpoint as it was."""

    def close(self) -> None: ...
