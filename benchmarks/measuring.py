"""The cost of whole processes, and the simulated input that several benchmarks give them. Linux."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from navtropy.simulation.render import Renderer
from navtropy.simulation.scenario import Scenario
from navtropy.simulation.traffic import traffic
from navtropy.times import DAY
from tests.support.processes import wait_for

# A child's peak memory starts from its parent's, so a small process stands between.
_MEASURE = """
import os, sys
_, status, usage = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print("\\n", usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, file=sys.stderr)
sys.exit(bool(status))
"""


class Cost(NamedTuple):
    cpu: float
    """User and system seconds, of all threads."""
    peak: float
    """Resident MiB."""


def cost(*command, output=os.devnull):
    with Path(output).open("wb") as file:
        measured = [sys.executable, "-S", "-c", _MEASURE, *map(str, command)]
        result = subprocess.run(measured, stdout=file, stderr=subprocess.PIPE, text=True)
    if result.returncode:
        raise RuntimeError(f"{command} failed: {result.stderr[-2000:]}")
    return Cost(*map(float, result.stderr.split()[-2:]))


def memory(service, field="VmHWM"):
    """A running service's peak resident MiB, or with VmRSS its present."""
    status = Path(f"/proc/{service.process.pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) / 1024


def catch_up(service, events):
    """What the service has spent once it has read so many clicks. It may still hold the last."""

    def has_read():
        time.sleep(0.25)
        return sum(map(service.total, ("navtropy_clicks_total", "navtropy_held_clicks"))) >= events

    wait_for(has_read, 1800)
    return Cost(service.cpu_seconds(), memory(service))


def first_clicks(scenario, events):
    for clicks in traffic(scenario):
        yield clicks[:events]
        if (events := events - len(clicks)) <= 0:
            return
    raise ValueError("the scenario has too few clicks")


def shop(events, pages=50, days=7):
    """A shop with somewhat more clicks than this over these days, 10 to 15 to a user."""
    sessions = max(events // days // 5, 10)
    users = max(events // 10, 10)
    return Scenario(pages=pages, sessions_per_day=sessions, users=users, duration=2 * days * DAY)


def write_log(path, scenario, events, form=Renderer.json):
    renderer = Renderer(scenario)
    with path.open("wb") as file:
        file.writelines(form(renderer, clicks) for clicks in first_clicks(scenario, events))
    return path
