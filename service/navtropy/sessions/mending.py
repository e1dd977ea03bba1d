"""The corrections that take back what was counted before it was known for a mistake."""

from collections.abc import Iterator

import numpy as np

from navtropy.arrays import Ids, Keys, Records
from navtropy.clicks.batch import CLICK
from navtropy.clicks.marks import RETURN
from navtropy.counts.pages import PageTable
from navtropy.counts.transitions import (
    CORRECTION,
    INFERRED,
    REMOVED,
    TRANSITION,
    UNTIMED,
    WHOLE_PAGE,
)
from navtropy.native.index import ABSENT
from navtropy.sessions.counting import FULL, RETURNED
from navtropy.sessions.navigation.findings import Mistake, NotAPage, Robot, WrongReturns
from navtropy.sessions.users import UserTable


def open_sessions(users: UserTable, pages: PageTable) -> tuple[Keys, Keys]:
    rows = np.flatnonzero(users.records["step"])
    return users.keys[rows], pages.keys[users.records["trail"][rows]]


def mend(mistake: Mistake, users: UserTable, pages: PageTable) -> Iterator[Records]:
    """Yield transitions that are all marked `CORRECTION`."""
    if isinstance(mistake, NotAPage):
        found, reason = _without_page(mistake, users, pages), int(mistake.drop)
    elif isinstance(mistake, Robot):
        found, reason = _without_robot(mistake, users, pages), int(mistake.drop)
    else:
        found, reason = _without_returns(mistake, pages), 0
    for transitions in found:
        transitions["time"], transitions["step"] = users.clock, reason
        transitions["flags"] |= CORRECTION | UNTIMED
        yield transitions


def _without_page(mistake: NotAPage, users: UserTable, pages: PageTable) -> Iterator[Records]:
    [page] = pages.numbers(np.array([mistake.page], np.uint64))
    if page == ABSENT:
        return
    # Sessions that are on it first go back to where they really are.
    records, outside = users.records, pages.outside[pages.site_of[page]]
    for row in np.flatnonzero((records["step"] > 0) & (records["trail"][:, 0] == page)).tolist():
        trail = records["trail"][row]
        before = next(iter(trail[trail != page]), outside)
        if before == outside:
            yield from users.end_session(row)
        else:
            back = np.zeros(1, CLICK)
            back["time"], back["user"] = records["last_click"][row], users.keys[row]
            back["page"], back["marks"] = before, RETURN
            yield from users.count(back, users.clock)
    yield _steps(np.array([outside]), np.array([page]), WHOLE_PAGE, pages)


def _without_robot(mistake: Robot, users: UserTable, pages: PageTable) -> Iterator[Records]:
    """A user's table can be taken back only whole, so not if it has an earlier visit too."""
    if (row := users.find(mistake.user)) is None:
        return
    user = users.records[row]
    if user["clicks"] != mistake.clicks or user["flags"] & (FULL | RETURNED):
        return
    links = users.pack(np.array([row])).links()
    users.clear(row)
    sources, targets = (np.repeat(end, links.counts) for end in (links.sources, links.targets))
    steps = _steps(sources, targets, REMOVED, pages)
    steps["user"] = mistake.user % 2**32
    yield steps


def _without_returns(mistake: WrongReturns, pages: PageTable) -> Iterator[Records]:
    steps = pages.numbers(np.array(mistake.steps, np.uint64).ravel()).reshape(-1, 3)
    before, front, after = steps[(steps != ABSENT).all(axis=1)].T
    if len(before):
        yield _steps(
            np.concatenate([before, front, before]),
            np.concatenate([front, after, after]),
            np.repeat([REMOVED | INFERRED, REMOVED, 0], len(before)),
            pages,
        )


def _steps(sources: Ids, targets: Ids, flags: int | Records, pages: PageTable) -> Records:
    steps = np.zeros(len(sources), TRANSITION)
    steps["site"], steps["source"], steps["target"] = pages.site_of[targets], sources, targets
    steps["before"], steps["flags"] = sources[:, None], flags
    return steps
