"""navtropy driven by hand under a clock of the test's own, with each way of delivering to it."""

import contextlib
from functools import partial

from navtropy.clicks.reader import ClickReader
from navtropy.config.settings import load_settings
from navtropy.outputs import exports
from navtropy.runtime.results import CheckpointStatus
from navtropy.runtime.single_process import LocalTask
from navtropy.runtime.store.format import dump_message
from navtropy.sources.open import open_sources
from tests.support.feeding import MemoryStore
from tests.support.processes import wait_for
from tests.support.topics import Tasks


class WallClock:
    def __init__(self, monkeypatch, now):
        self.now = now
        monkeypatch.setattr("navtropy.times.time_ns", lambda: 1000 * self.now)


class Driven:
    """`pushed` has the latest state of each alert that the receivers were told of."""

    def __init__(self):
        self.pushed, self.sent = {}, 0

    def send(self, stream, lines):
        self.sent += len(lines)
        self.write(stream, b"".join(lines))

    def edges(self, site):
        _, *rows = exports.edges(self.task.snapshot(), [site])
        return {(source, target): count for _, source, target, count, *_ in rows}

    def status(self):
        self.task.publisher.publish(CheckpointStatus())
        return self.task.publisher.status()

    def listen(self):
        def offer(alerts):
            self.pushed |= {alert.id: alert for alert in alerts if alert.live}

        self.task.publisher.notifier.offer = offer


class OneProcess(Driven):
    def __init__(self, folder, *sources, **tables):
        super().__init__()
        self._settings, self._store = load_settings(None, **tables), MemoryStore()
        self._opener = partial(open_sources, sources, state=folder, kafka=self._settings.kafka)
        self.start()

    def start(self):
        self.task = LocalTask(self._settings, self._opener, self._store.load())
        self.listen()

    def step(self):
        """Read all that has been sent, in no time."""

        def has_read_all():
            for _ in range(20):
                self.task.count_next()
                reading = self.task.reading()
                read = reading.released + reading.held + sum(reading.dropped.values())
                if read >= self.sent and not any(each.behind for each in reading.sources):
                    return True
            return False

        wait_for(has_read_all, 30)
        self.task.publisher.publish(CheckpointStatus())
        if self.task.publisher.urgent:
            self.commit()

    def commit(self):
        checkpoint = self.task.checkpoint()
        self._store.commit(checkpoint.parts)
        checkpoint.deliver()

    def restart(self):
        self.commit()
        self.task.close()
        self.start()

    def close(self):
        self.task.close()


class Files(OneProcess):
    def __init__(self, folder, streams, **tables):
        self._paths = [folder / f"server-{number}.log" for number in range(streams)]
        for path in self._paths:
            path.touch()
        super().__init__(folder, *map(str, self._paths), **tables)

    def write(self, stream, data):
        with self._paths[stream].open("ab") as log:
            log.write(data)


class Http(OneProcess):
    def __init__(self, folder):
        super().__init__(folder, "http")

    def write(self, stream, data):
        batch = ClickReader(self._settings.input, self.task.key, name="http").read(data)
        self.task.reader.sources.spools["http"].append(dump_message(batch.to_part()))


class Topic(OneProcess):
    def __init__(self, folder, streams, broker):
        self._topic, self._opened = broker.topic(streams), contextlib.ExitStack()
        self._producer = self._opened.enter_context(broker.producer(compression_type="lz4"))
        super().__init__(folder, broker.url(self._topic))

    def write(self, stream, data):
        lines = data.splitlines(keepends=True)
        for start in range(0, len(lines), 2000):
            self._producer.send(
                self._topic, b"".join(lines[start : start + 2000]), partition=stream
            )
        self._producer.flush()

    def close(self):
        super().close()
        self._opened.close()


class Group(Driven):
    """Each stream is the input of one worker."""

    def __init__(self, streams):
        super().__init__()
        self._inputs = [{"clicks/0": []} for _ in range(streams)]
        server = {"group": "shop", "sources": ["kafka://broker/clicks"]}
        self._tasks = Tasks(load_settings(None, server=server), self._inputs)
        self.task = self._tasks.aggregator
        self.listen()

    def write(self, stream, data):
        self._inputs[stream]["clicks/0"].append(data)

    def step(self):
        self.task.publisher.due = 0
        self._tasks.step()
        while any(p.reading.sources[0].behind for p in self._tasks.progress.partitions.values()):
            self._tasks.step()

    def restart(self):
        self._tasks.restart()
        self.task = self._tasks.aggregator
        self.listen()

    def close(self):
        pass
