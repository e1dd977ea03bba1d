"""A group of `navtropy serve` processes on a real broker."""

import contextlib
import itertools
import secrets
import shutil
import signal

from tests.support.processes import wait_for
from tests.support.serving import Served

QUICK = "checkpoint_seconds = 0.5\nhold_seconds = 2\n[kafka]\nworker_timeout_seconds = 4\n"


class Workers:
    def __init__(self, folder, source, config=QUICK, name=None):
        """`config` begins within `[server]`."""
        self.name = name or f"workers-{secrets.token_hex(4)}"
        self.running = []
        self._folder, self._source = folder, source
        self._config = f'[server]\ngroup = "{self.name}"\n{config}'
        self._numbers = itertools.count()
        self._stack = contextlib.ExitStack()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._stack.close()

    def add(self, count=1):
        for _ in range(count):
            folder = self._folder / f"{self.name}-{next(self._numbers)}"
            served = Served(folder, self._source, config=self._config)
            self.running.append(self._stack.enter_context(served))

    def remove(self, worker, how=signal.SIGKILL):
        self.running.remove(worker)
        worker.process.send_signal(how)
        return worker.process.wait(60)

    def wipe_and_restart(self, worker):
        worker.kill()
        shutil.rmtree(worker.log.parent / "state", ignore_errors=True)
        worker.start()

    def settle(self, partitions, workers=None):
        """Wait until the work is shared evenly, and return the sites' owner."""

        def owner():
            shares = [worker.total("navtropy_worker_partitions") for worker in workers]
            owners = [worker for worker in workers if worker.total("navtropy_worker_owns_sites")]
            even = sum(shares) == partitions and max(shares) - min(shares) <= 1
            return even and len(owners) == 1 and owners[0]

        workers = workers or self.running
        return wait_for(owner, what="the workers to share the partitions")
