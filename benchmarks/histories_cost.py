"""Live ingestion of a file with and without counting histories, as the ingesting thread's CPU."""

import argparse
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from benchmarks.measuring import shop, write_log
from navtropy.config.settings import Settings
from navtropy.counts.histories import HistoryTable
from navtropy.runtime.pipeline import Pipeline
from navtropy.runtime.reader import Reader
from navtropy.sources.files.follower import FileFollower


def rate(log, events):
    settings = Settings()
    reader = Reader(settings, bytes(16), lambda _: {"file": FileFollower([str(log)], None)}, {})
    pipeline, started = Pipeline(settings, live=True), time.thread_time()
    pipeline.count(reader.step())
    while reader.busy:
        pipeline.count(reader.step())
    spent = time.thread_time() - started
    assert pipeline.status(reader.report()).lines == events
    reader.close()
    return events / spent / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=10_000_000)
    events = parser.parse_args().events
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log"
        rate(write_log(log, shop(100_000), 100_000), 100_000)
        for pages in (50, 50_000):
            counting = rate(write_log(log, shop(events, pages), events), events)
            with patch.object(HistoryTable, "add", lambda *_: None):
                without = rate(log, events)
            print(
                f"{pages:,} pages: {counting:.2f}M/s with histories, {without:.2f}M/s without"
                f" ({counting / without:.0%})"
            )


if __name__ == "__main__":
    main()
