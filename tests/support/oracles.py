"""The definitions, computed the plain way. A click here is (seconds, site, user, page)."""

import json
import math
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np

from navtropy.clicks.batch import OUTSIDE, ClickBatch, page_key
from navtropy.times import SECOND

START = 1_700_000_000


def sessions_of(clicks, timeout=1800):
    """Each (site, user)'s sessions, as lists of pages."""
    sessions, last = defaultdict(list), {}
    for time, site, user, page in sorted(clicks, key=lambda click: click[0]):
        if (site, user) not in last or time - last[site, user] > timeout:
            sessions[site, user].append([])
        sessions[site, user][-1].append(page)
        last[site, user] = time
    return sessions


def steps_of(sessions):
    return [step for pages in sessions for step in pairwise([OUTSIDE, *pages, OUTSIDE])]


def edges_of(clicks, site):
    own = [sessions for (name, _), sessions in sessions_of(clicks).items() if name == site]
    return Counter(step for sessions in own for step in steps_of(sessions))


def equation_12(edges):
    departures = Counter()
    for (source, _), count in edges.items():
        departures[source] += count
    bits = sum(n * math.log2(departures[source] / n) for (source, _), n in edges.items())
    return bits / departures.total()


def algorithm_1(steps):
    """The paper's loop, line for line. Yields its estimate after every step."""
    h, m, links = 0.0, Counter(), defaultdict(Counter)
    for k, (source, target) in enumerate(steps, 1):
        row, visits = links[source], m[source]
        h += (row[target] + 1) * math.log2((row[target] + 1) / (visits + 1))
        if row[target]:
            h -= row[target] * math.log2(row[target] / visits)
        for other in row.keys() - {target}:
            h += row[other] * math.log2(visits / (visits + 1))
        m[source] += 1
        row[target] += 1
        yield -h / k


def user_hash(site, user):
    return page_key(site, f"user {user}")


def batch_of(clicks):
    names = [(site, page) for _, site, _, page in clicks]
    return ClickBatch(
        times=np.array([(START + click[0]) * SECOND for click in clicks], np.int64),
        users=np.array([user_hash(site, user) for _, site, user, _ in clicks], np.uint64),
        pages=np.arange(len(clicks), dtype=np.int32),
        page_keys=np.array([page_key(*name) for name in names], np.uint64),
        page_names=names,
    )


def json_lines(clicks):
    events = ({"site": s, "user": u, "page": p, "ts": START + t} for t, s, u, p in clicks)
    return "".join(json.dumps(event) + "\n" for event in events)
