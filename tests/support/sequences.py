"""Sessions as lists of pages: public ones, drawn ones, and plain oracles that count them."""

import gzip
from bisect import bisect
from collections import Counter
from itertools import pairwise
from random import Random

import numpy as np
from scipy import sparse

from navtropy.counts.view import SiteCounts
from navtropy.markov.tables import Histories, UserLinks
from tests.support.needs import public_data

OUTSIDE = "(outside)"

# The two chains of Levene and Loizou, section 2. State 0 of M1 is the home page.
M1 = np.array([[0, 0.3, 0.5, 0.2], [0.4, 0, 0, 0.6], [0, 0.9, 0, 0.1], [0.5, 0, 0.5, 0]])
M2 = np.array([[0.12, 0.2, 0.68], [0.9, 0, 0.1], [0.15, 0.75, 0.1]])


def public_sessions(name, limit=None):
    """`msnbc` or `fifa98`, as lists of page names."""
    with gzip.open(public_data(f"{name}.seq.gz"), "rt") as lines:
        return [line.split() for line in lines if line[:1].isdigit()][:limit]


def draw_sessions(matrix, clicks, seed=0):
    """Whole sessions from a chain whose state 0 is `(outside)`. State i is the page `/i`."""
    matrix = sparse.csr_array(matrix)
    rows = [
        (matrix.indices[a:b].tolist(), np.cumsum(matrix.data[a:b])[:-1].tolist())
        for a, b in pairwise(matrix.indptr)
    ]
    names = [f"/{state}" for state in range(len(rows))]
    random, sessions = Random(seed).random, []
    while clicks > 0:
        session, state = [], 0
        while state := rows[state][0][bisect(rows[state][1], random())]:
            session.append(names[state])
        sessions.append(session)
        clicks -= len(session)
    return sessions


def page_names(sessions):
    """`(outside)`, then the pages in order of first view."""
    return [OUTSIDE, *dict.fromkeys(page for session in sessions for page in session)]


def _walks(sessions, pages):
    states = {page: state for state, page in enumerate(pages or page_names(sessions))}
    return [[0, *(states[page] for page in session), 0] for session in sessions]


def count_links(sessions, pages=None):
    size = len(pages or page_names(sessions))
    links = Counter(link for walk in _walks(sessions, pages) for link in pairwise(walk))
    sources, targets = np.array(list(links), np.int32).reshape(-1, 2).T
    counts = np.array(list(links.values()), np.int64)
    return sparse.csr_array((counts, (sources, targets)), shape=(size, size))


def count_histories(sessions, pages=None, order=3):
    """Every fifth session is held out, from the first on."""
    rows = {}
    for number, walk in enumerate(_walks(sessions, pages)):
        context = (0,) * order
        for target in walk[1:]:
            rows.setdefault((*context, target), [0, 0])[number % 5 == 0] += 1
            context = (target, *context[:-1])
    keys = np.array(list(rows), np.int32).reshape(-1, order + 1)
    fitted, held_out = np.array(list(rows.values()), np.int64).reshape(-1, 2).T
    return Histories(keys[:, :-1].copy(), keys[:, -1].copy(), fitted.copy(), held_out.copy())


def count_users(users, pages):
    """`users` holds a list of sessions for each user."""
    walks = iter(_walks([session for sessions in users for session in sessions], pages))
    offsets, rows = [0], []
    for sessions in users:
        links = Counter(link for _ in sessions for link in pairwise(next(walks)))
        rows += [(*link, count) for link, count in links.items()]
        offsets.append(len(rows))
    sources, targets, counts = np.array(rows, np.int64).reshape(-1, 3).T
    return UserLinks(
        np.array(offsets), sources.astype(np.int32), targets.astype(np.int32), counts.copy()
    )


def site_counts(sessions=None, *, users=None, order=3, name="default"):
    """From sessions, each of a user of its own, or from a list of sessions for each user."""
    users = [[session] for session in sessions] if users is None else users
    sessions = [session for own in users for session in own]
    pages = page_names(sessions)
    return SiteCounts(
        name=name,
        pages=pages,
        links=count_links(sessions, pages),
        histories=count_histories(sessions, pages, order),
        users=count_users(users, pages),
        user_keys=np.arange(1, len(users) + 1, dtype=np.uint64),
        user_total=len(users),
    )
