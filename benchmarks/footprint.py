"""What `serve` holds and how soon it answers: idle, and with a million users."""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.measuring import catch_up, first_clicks, memory, shop
from navtropy.simulation.render import Renderer
from tests.support.processes import wait_for
from tests.support.serving import Served

CHECKPOINT_SECONDS = 3


def write_crowd(path, events, users, pages):
    """A shop's clicks, by exactly so many users: each session goes to the next in turn."""
    scenario = shop(events, pages)
    renderer, sessions = Renderer(scenario), 0
    playing = np.zeros(scenario.users, np.int64)
    with path.open("wb") as file:
        for clicks in first_clicks(scenario, events):
            who = np.empty(len(clicks), np.int64)
            for row, (user, referrer) in enumerate(
                zip(clicks.users.tolist(), clicks.referrers.tolist(), strict=True)
            ):
                if referrer < 0:
                    playing[user], sessions = sessions % users, sessions + 1
                who[row] = playing[user]
            file.write(renderer.json(replace(clicks, users=who)))
    return path


def start(service):
    began = time.perf_counter()
    service.start()
    service.wait_until_ready()
    return f"ready in {time.perf_counter() - began:.2f} s ({service.cpu_seconds():.2f} CPU-s)"


def stop(service):
    service.process.terminate()
    assert service.process.wait() == 0
    service.kill()


def settle(service):
    wait_for(lambda: time.sleep(0.5) or service.total("navtropy_model_states"), 600)


def idle(folder):
    log = write_crowd(folder / "few.jsonl", 10_000, 1000, 50)
    with Served(folder / "compiling", log) as service:
        settle(service)
    (empty := folder / "empty.jsonl").touch()
    for name, source in ("no clicks yet", empty), ("10,000 clicks", log):
        service = Served(folder / source.stem, source)
        try:
            started = start(service)
            if source is log:
                settle(service)
            cpu = service.cpu_seconds()
            time.sleep(10)
            busy = (service.cpu_seconds() - cpu) / 10
            print(f"idle, {name}: {memory(service):.0f} MiB, {busy:.1%} of a core; {started}")
        finally:
            service.kill()


def crowded(folder, events, users, pages):
    log = write_crowd(folder / "crowd.jsonl", events, users, pages)
    config = f"[server]\ncheckpoint_seconds = {CHECKPOINT_SECONDS}"
    pauses = set()

    def watch(condition):
        def look():
            time.sleep(0.5)
            pauses.add(service.total("navtropy_checkpoint_pause_seconds"))
            return condition()

        wait_for(look, 1800)

    with Served(folder / "crowd", log, config=config) as service:
        watch(lambda: service.total("navtropy_clicks_total") >= 0.9 * events)
        counted = catch_up(service, events)
        watch(lambda: service.total("navtropy_model_states"))
        until = time.monotonic() + 3 * CHECKPOINT_SECONDS
        watch(lambda: time.monotonic() > until)
        tables = service.client.get("/api/v1/input").json()["tables"]
        size = service.total("navtropy_checkpoint_size_bytes") / 2**20
        median, longest = np.percentile(list(pauses - {0}), [50, 100]) * 1000
        print(f"{events:,} clicks, {tables['users']:,} users, {tables['pages']:,} pages:")
        print(f"  peak {counted.peak:.0f} MiB once counted, {memory(service):.0f} once analysed")
        print(f"  checkpoints: {size:.0f} MiB; pause median {median:.0f} ms, worst {longest:.0f}")
        stop(service)
        print(f"  restart: {start(service)}, {memory(service):.0f} MiB")
        assert service.total("navtropy_clicks_total") >= 0.9 * events


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=10_000_000)
    parser.add_argument("--users", type=int, default=1_000_000)
    parser.add_argument("--pages", type=int, default=50)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        idle(Path(name))
        crowded(Path(name), options.events, options.users, options.pages)


if __name__ == "__main__":
    main()
