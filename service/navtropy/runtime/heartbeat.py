"""How a loop shows that it is alive, and learns that it should stop."""

import threading
import time


class Heartbeat:
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.at = time.monotonic()
        self.obstacle: str | None = None
        """What keeps the loop from its work, though it is alive."""

    def beat(self) -> bool:
        """Returns whether to go on."""
        self.at = time.monotonic()
        return not self.stopping.is_set()
