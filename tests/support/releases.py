"""Simulated releases, and the gate's view of them as it was at any moment."""

import tempfile
from dataclasses import replace
from pathlib import Path
from unittest import mock

from navtropy.config.settings import Settings
from navtropy.gate.models import Question
from navtropy.runtime.file_run import FileRun
from navtropy.simulation.access import arrivals
from navtropy.simulation.access.events import NEW_RELEASE
from navtropy.simulation.access.render import AccessRenderer
from navtropy.simulation.access.requests import Requests
from navtropy.simulation.access.scenario import AccessScenario
from navtropy.simulation.access.traffic import requests
from navtropy.simulation.scenario import MONDAY, Episode
from navtropy.times import HOUR

SITE = "shop.example"
NOON = MONDAY + 12 * HOUR
CANARY = Question(segment="release", candidate=NEW_RELEASE)


def write_release(path, kind, hours=2, lasting=None, share=0.1, learning=2, **options):
    """A log from some hours before noon, when an event begins. Gives the times of its losses."""
    episode = Episode(kind, NOON, int((lasting or hours) * HOUR))
    scenario = AccessScenario(
        start=NOON - learning * HOUR,
        duration=int((learning + hours) * HOUR),
        episodes=(episode,),
        **options,
    )
    with mock.patch.object(arrivals, "NEW_RELEASE_SHARE", share):
        log = Requests.merged(list(requests(scenario)))
    path.write_bytes(AccessRenderer(scenario).json(log))
    return log.lost_times(kind)


def steps_of(path):
    return FileRun([path], Settings()).status().steps


def released(kind, **options):
    with tempfile.TemporaryDirectory() as folder:
        losses = write_release(path := Path(folder, "access.log"), kind, **options)
        return steps_of(path), losses


def as_of(steps, now):
    return replace(steps, chunks=[chunk[chunk["time"] < now] for chunk in steps.chunks], now=now)
