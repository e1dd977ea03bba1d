"""Traffic with known groups of users and known sections of pages."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from navtropy.counts.view import SiteCounts, UserCounts
from navtropy.markov.tables import Histories, UserLinks


@dataclass
class Planted:
    counts: SiteCounts
    groups: np.ndarray
    """By user."""
    sections: np.ndarray
    """By state. The shared pages are one more section, and (outside) has -1."""
    meant: np.ndarray
    """By state: most of its views were not noise, so the clicks do say where it belongs."""


def plant(
    seed, groups, pages, users, *, clicks=30, sessions=1, links=0, shared=0.3, noise=0.1, zipf=1.0
):
    """Groups of unequal size (up to four to one), each with a section of its own.

    A click goes to any page with probability `noise`, to the shared twentieth of the site with
    probability `shared`, and otherwise to the user's section. With `links`, a page has only that
    many links into each section, so users walk; without, clicks are independent draws.
    """
    random = np.random.default_rng(seed)
    sizes = np.linspace(1, 4, groups)
    group = random.choice(groups, users, p=sizes / sizes.sum())
    common = max(pages // 20, 1) if shared else 0
    sections = np.concatenate([np.arange(pages - common) % groups, np.full(common, groups)])
    random.shuffle(sections)
    members = [np.flatnonzero(sections == section) for section in range(sections.max() + 1)]

    def draw(section, shape):
        popularity = 1 / np.arange(1, len(members[section]) + 1) ** zipf
        return random.choice(members[section], shape, p=popularity / popularity.sum())

    menus = [draw(section, (pages, links)) for section in range(len(members))]
    walks = np.zeros((users, clicks), np.int64)
    strays = np.zeros(walks.shape, bool)
    entering = np.arange(clicks) % -(-clicks // sessions) == 0
    for click in range(clicks):
        luck = random.random(users)
        wanted = np.where(luck < shared, groups, group)
        for section in range(len(members)):
            who = np.flatnonzero(wanted == section)
            if links and not entering[click]:
                link = random.integers(links, size=len(who))
                walks[who, click] = menus[section][walks[who, click - 1], link]
            else:
                walks[who, click] = draw(section, len(who))
        lost = strays[:, click] = luck > 1 - noise
        walks[lost, click] = random.integers(pages, size=lost.sum())
    states = np.insert(walks + 1, np.flatnonzero(entering)[1:], 0, axis=1)
    meant = np.bincount(walks.ravel() + 1, np.where(strays, -1, 1).ravel(), pages + 1) > 0
    return Planted(site_of(states, pages), group, np.concatenate([[-1], sections]), meant)


def site_of(walks, pages, names=None):
    """A site from each user's states, in which a 0 parts two sessions."""
    lengths = np.array([len(walk) + 1 for walk in walks], np.int64)
    targets = np.zeros(lengths.sum(), np.int64)
    clicked = np.ones(len(targets), bool)
    clicked[np.cumsum(lengths) - 1] = False
    if len(walks):
        targets[clicked] = np.concatenate(walks)
    sources, size = np.roll(targets, 1), pages + 1
    user = np.repeat(np.arange(len(walks)), lengths)
    codes, counts = np.unique((user * size + sources) * size + targets, return_counts=True)
    users = UserLinks(
        np.searchsorted(codes // size**2, np.arange(len(walks) + 1)),
        (codes // size % size).astype(np.int32),
        (codes % size).astype(np.int32),
        counts,
    )
    none = np.zeros(0, np.int64)
    return SiteCounts(
        name="shop",
        pages=["(outside)", *(names or (f"/p{page}" for page in range(1, size)))],
        links=sparse.csr_array((counts, (users.sources, users.targets)), (size, size)),
        histories=Histories(np.zeros((0, 1), np.int32), none.astype(np.int32), none, none),
        users=users,
        user_keys=np.arange(1, len(walks) + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15),
        user_total=len(walks),
    )


def visitor(walk, key=0):
    """One user who made this walk."""
    links = site_of([walk], max(walk)).users
    return UserCounts(key, len(walk), None, links, list(walk), session_open=False)
