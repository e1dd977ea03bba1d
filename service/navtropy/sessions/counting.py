"""The per-click loop: clicks in, transitions out, and each user's counts and entropy on the way."""

import numpy as np

from navtropy.arrays import Ids, Ints, Record, Records
from navtropy.clicks.marks import HAS_SENDER, RETURN, SAME_USER
from navtropy.counts.running import step
from navtropy.counts.transitions import FIRST_LINK, INFERRED, MAX_ORDER, UNTIMED
from navtropy.native.index import mix
from navtropy.native.intrinsics import prefetch
from navtropy.native.kernels import kernel
from navtropy.sessions import cells as table
from navtropy.sessions.cells import ANY_PAGE, END, FIRST_BLOCK_BITS, IN_SESSION, MAX_COUNT
from navtropy.times import HOUR

NOBODY = -1
_AHEAD = 8  # Clicks: about as long as a load from main memory takes.

USER = np.dtype(
    [
        ("last_click", "i8"),
        ("last_seen", "i8"),  # The clock at that click: later than it, if the click was late.
        ("cost", "f8"),
        ("clicks", "i8"),
        ("transitions", "i8"),  # In the user's table, which stops counting once it is full.
        ("block", "i8"),
        ("segment", "u8"),
        ("cells", "i4"),
        ("departures", "i4"),  # From the page that the user is on.
        ("sessions", "i4"),
        ("session", "u4"),
        ("visitor", "u4"),
        ("older", "i4"),  # Open sessions form a list, from the longest idle to the latest.
        ("newer", "i4"),
        ("saved_in", "i4"),  # The journal part that holds this user as is, or 0.
        ("site", "i4"),
        ("trail", "i4", MAX_ORDER),  # Latest page first.
        ("step", "u2"),  # 0 while no session is open.
        ("bits", "u1"),
        ("flags", "u1"),
    ],
    align=True,
)
FULL = 1
LATE = 2
RETURNED = 4  # Some of the links in the user's table were inferred.

SESSIONS = np.dtype(
    [
        ("clock", "i8"),
        ("timeout", "i8"),
        ("open_limit", "i8"),
        ("cell_limit", "i8"),
        ("oldest", "i8"),
        ("newest", "i8"),
        ("open", "i8"),
        ("cut_short", "i8"),
        ("unsaved", "i8"),
        ("emitted", "i8"),
    ]
)


@kernel
def count_clicks(
    clicks: Records,
    rows: Ids,
    earlier_rows: Ids,
    until: int,
    users: Records,
    cells: Ints,
    free: Ints,
    sessions: Records,
    site_of: Ids,
    outside: Ids,
    out: Records,
) -> int:
    """Count clicks until they end, or `cells` or `out` is full, and return how many were counted.

    The clock follows the clicks but not past `until`, so one with a wrong time cannot move it.
    `earlier_rows` are the users that `SAME_USER` rows refer to.
    """
    state = sessions[0]
    for at in range(len(clicks)):
        time, page, row = clicks[at]["time"], clicks[at]["page"], int(rows[at])
        user = users[row]
        if at + 2 * _AHEAD < len(clicks):
            prefetch(users, rows[at + 2 * _AHEAD])
            _fetch_table(users[rows[at + _AHEAD]], cells)
        state["clock"] = max(state["clock"], min(time, until))
        while (
            state["open"]
            and state["emitted"] < len(out)
            and users[state["oldest"]]["last_seen"] + state["timeout"] < state["clock"]
        ):
            _end_session(state["oldest"], False, users, cells, state, outside, out)
            if state["open"]:
                _fetch_table(users[state["oldest"]], cells)
                prefetch(users, users[state["oldest"]]["newer"])
        larger = 2 << max(user["bits"], FIRST_BLOCK_BITS)
        if state["emitted"] + 2 > len(out) or free[END] + larger > len(cells):
            return at

        # Beyond the timeout either way is a new session; a click far back is from a wrong clock.
        # So is a change of site, when one that was counted as (other) gets a place of its own.
        away = abs(time - user["last_click"]) > state["timeout"]
        if clicks[at]["marks"] & SAME_USER:
            if (
                earlier_rows[at] != NOBODY
                and users[earlier_rows[at]]["step"]
                and not user["clicks"]
            ):
                _rename(earlier_rows[at], row, users, state)
            continue
        goes_on = user["step"] and not away and user["site"] == site_of[page]
        returns = clicks[at]["marks"] & RETURN
        if returns and (not goes_on or page == user["trail"][0]):
            continue
        if user["step"] and not goes_on:
            _end_session(row, True, users, cells, state, outside, out)
        if user["step"]:
            _unlink(row, users, state)
            user["last_click"] = max(user["last_click"], time)
        else:
            if state["open"] >= state["open_limit"]:
                state["cut_short"] += 1
                _end_session(state["oldest"], True, users, cells, state, outside, out)
            user["site"] = site_of[page]
            user["last_click"] = time
            user["session"] = mix(clicks[at]["user"] + np.uint64(time)) >> np.uint64(32)
            sender = np.uint64(clicks[at]["agent_or_id"])
            has_sender = clicks[at]["marks"] & HAS_SENDER
            user["visitor"] = visitor_of(mix(sender) if has_sender else clicks[at]["user"], time)
            user["segment"] = clicks[at]["segment"]
            user["departures"] = user["sessions"]
            for back in range(MAX_ORDER):
                user["trail"][back] = outside[site_of[page]]
        _link(row, users, state)
        user["last_seen"] = state["clock"]
        user["clicks"] += not returns
        late = abs(time - state["clock"]) > state["timeout"]  # Or dated far ahead.
        user["flags"] = user["flags"] & ~LATE | (LATE if late else 0) | (RETURNED if returns else 0)

        _make_room(user, cells, free, state["cell_limit"])
        transition = out[state["emitted"]]
        _depart(user, page, state["clock"], cells, state, transition)
        transition["flags"] |= INFERRED if returns else 0
        transition["user"] = clicks[at]["user"]
        _arrive(user, page, cells)
    return len(clicks)


@kernel
def end_sessions(
    idle_since: int,
    forced: bool,
    users: Records,
    cells: Ints,
    sessions: Records,
    outside: Ids,
    out: Records,
) -> None:
    """End the sessions with no click since a time, as far as `out` has room."""
    state = sessions[0]
    while (
        state["open"]
        and state["emitted"] < len(out)
        and users[state["oldest"]]["last_seen"] < idle_since
    ):
        _end_session(state["oldest"], forced, users, cells, state, outside, out)


@kernel
def clear_user(row: int, users: Records, cells: Ints, sessions: Records) -> None:
    user = users[row]
    if user["step"]:
        _unlink(row, users, sessions[0])
    for at in range(user["block"], user["block"] + (1 << user["bits"])):
        cells[at] = 0
    _zero(user)


@kernel
def visitor_of(user: np.uint64, start: int) -> np.uint64:
    """One for all the sessions that a user starts within a few hours, and of no use afterwards."""
    return mix(user + np.uint64(start // (6 * HOUR))) >> np.uint64(32)


@kernel
def _fetch_table(user: Record, cells: Ints) -> None:
    """Start to load a user's cells. A fixed number of steps leaves no branch to mispredict."""
    for cell in range(0, 72, 8):
        prefetch(cells, user["block"] + min(cell, (1 << user["bits"]) - 1))


@kernel
def _end_session(
    row: int, forced: bool, users: Records, cells: Ints, state: Record, outside: Ids, out: Records
) -> None:
    user, transition = users[row], out[state["emitted"]]
    time = state["clock"] if forced else user["last_seen"] + state["timeout"]
    _depart(user, outside[user["site"]], time, cells, state, transition)
    transition["flags"] |= UNTIMED if forced else 0
    _unlink(row, users, state)
    user["step"] = 0
    own = cells[user["block"] : user["block"] + (1 << user["bits"])]
    for at in range(len(own)):
        own[at] &= ~IN_SESSION


@kernel
def _rename(old: int, new: int, users: Records, state: Record) -> None:
    """Move a user with an open session to a row with no clicks, and leave none in the old one."""
    _unlink(old, users, state)
    block, bits = users[new]["block"], users[new]["bits"]
    users[new] = users[old]
    _link(new, users, state)
    users[new]["last_seen"], users[new]["saved_in"] = state["clock"], 0
    users[old]["block"], users[old]["bits"] = block, bits
    _zero(users[old])


@kernel
def _zero(user: Record) -> None:
    user["clicks"] = user["transitions"] = user["sessions"] = user["cells"] = 0
    user["step"] = user["flags"] = user["saved_in"] = user["cost"] = 0


@kernel
def _make_room(user: Record, cells: Ints, free: Ints, cell_limit: int) -> None:
    """Room for a click's link and page, and for the exit that may follow."""
    if not user["block"]:
        user["bits"] = FIRST_BLOCK_BITS
        user["block"] = table.allocate(cells, free, user["bits"])
    elif not user["flags"] & FULL and not table.fits(user["cells"] + 3, user["bits"]):
        if 2 << user["bits"] > cell_limit:
            user["flags"] |= FULL
        else:
            user["block"] = table.double(cells, free, user["block"], user["bits"])
            user["bits"] += 1


@kernel
def _depart(
    user: Record, target: int, time: int, cells: Ints, state: Record, transition: Record
) -> None:
    source = user["trail"][0]
    transition["time"] = time
    transition["segment"] = user["segment"]
    transition["site"] = user["site"]
    transition["source"] = source
    transition["target"] = target
    for back in range(1, MAX_ORDER):
        transition["before"][back - 1] = user["trail"][back]
    transition["session"] = user["session"]
    transition["visitor"] = user["visitor"]
    transition["user"] = 0
    transition["step"] = user["step"]
    transition["flags"] = UNTIMED if user["flags"] & LATE else 0
    state["emitted"] += 1
    state["unsaved"] += user["saved_in"] != 0 or user["transitions"] == 0
    user["saved_in"] = 0
    if not user["flags"] & FULL:
        before = _add_one(user, cells, table.link_of(source, target))
        user["cost"] += step(user["departures"]) - step(before & MAX_COUNT)
        user["transitions"] += 1
        user["sessions"] += user["step"] == 0
        transition["flags"] |= 0 if before & IN_SESSION else FIRST_LINK


@kernel
def _arrive(user: Record, page: int, cells: Ints) -> None:
    for back in range(MAX_ORDER - 1, 0, -1):
        user["trail"][back] = user["trail"][back - 1]
    user["trail"][0] = page
    user["step"] = min(user["step"] + 1, 0xFFFF)
    if not user["flags"] & FULL:
        before = _add_one(user, cells, table.link_of(ANY_PAGE, page))
        # Each earlier view of this page ended in a departure from it.
        user["departures"] = before & MAX_COUNT
        if user["departures"] + 1 >= MAX_COUNT:
            user["flags"] |= FULL


@kernel
def _add_one(user: Record, cells: Ints, link: int) -> int:
    """Count a link, and return its cell as it was."""
    at = table.find(cells, user["block"], user["bits"], link)
    before = int(cells[at])
    user["cells"] += before == 0
    cells[at] = ((before | link) + 1) | IN_SESSION
    return before


@kernel
def _link(row: int, users: Records, state: Record) -> None:
    users[row]["older"], users[row]["newer"] = state["newest"], NOBODY
    if state["open"]:
        users[state["newest"]]["newer"] = row
    else:
        state["oldest"] = row
    state["newest"] = row
    state["open"] += 1


@kernel
def _unlink(row: int, users: Records, state: Record) -> None:
    older, newer = users[row]["older"], users[row]["newer"]
    if older == NOBODY:
        state["oldest"] = newer
    else:
        users[older]["newer"] = newer
    if newer == NOBODY:
        state["newest"] = older
    else:
        users[newer]["older"] = older
    state["open"] -= 1
