"""How a loop shows that it is alive, and learns that it should stop."""

import threading
import time


class Heartbeat:
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.at = time.monotonic()

    def beat(self) -> bool:
        """Returns whether to go on."""
        self.at = time.monotonic()
        return not self.stopping.is_set()
