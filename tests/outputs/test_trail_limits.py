"""Many searches for trails at once, on a site with a million links and a page that leads to all."""

import asyncio
import resource
import subprocess
import sys
from pathlib import Path

import httpx
import numpy as np
from scipy import sparse

from navtropy.analysis.observed import ObservedChain
from navtropy.config.model import ModelSettings
from navtropy.markov.chain import trails
from navtropy.outputs.api.queueing import MAX_WAITING
from tests.support.model_routes import model_client
from tests.support.needs import ROOT

ROOM = 120 << 20


def chain(pages, links):
    random, everywhere = np.random.default_rng(0), np.arange(1, pages)
    home, outside = np.ones_like(everywhere), np.zeros_like(everywhere)
    sources = np.concatenate([random.integers(1, pages, links), home, everywhere, outside])
    targets = np.concatenate([random.integers(1, pages, links), everywhere, home, everywhere])
    counts = sparse.csr_array((random.integers(1, 9, len(sources)), (sources, targets)))
    return ObservedChain([f"/{page}" for page in range(pages)], counts, None, ModelSettings())


async def statuses(app, requests, length):
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
        address = f"http://localhost/sites/shop/trails?typical=true&length={length}"
        answers = await asyncio.gather(*(client.get(address) for _ in range(requests)))
    return [answer.status_code for answer in answers]


def twelve_at_once_under_a_cap():
    """Small requests come first, to start the threads."""
    client = model_client(chain(5, 5))
    app, large = client.app, model_client(chain(50_000, 1_000_000)).app

    async def ask():
        await statuses(app, 12, 2)
        await statuses(large, 1, 2)
        used = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_DATA, (used + ROOM, used + ROOM))
        assert await statuses(large, 12, 4) == [200] * 12

    asyncio.run(ask())


def test_twelve_searches_take_the_memory_of_one():
    code = f"import tests.outputs.{Path(__file__).stem} as t; t.twelve_at_once_under_a_cap()"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT, timeout=120)


def test_too_many_are_refused_at_once():
    answers = asyncio.run(statuses(model_client(chain(40, 400)).app, 3 * MAX_WAITING, 5))
    assert set(answers) == {200, 429}


def test_trying_few_links_of_a_page_still_finds_the_likeliest_trails(monkeypatch):
    links = chain(60, 600).links
    whole = trails.likeliest_trails(links, 4, limit=3, end=7)
    monkeypatch.setattr(trails, "MAX_LINKS", 1)
    found = trails.likeliest_trails(links, 4, limit=3, end=7)
    assert [trail.log2_probability for trail in found] == [t.log2_probability for t in whole]
