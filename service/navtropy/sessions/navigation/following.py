"""The loop over rows in time order."""

import numpy as np

from navtropy.arrays import Ids, Keys, Record, Records
from navtropy.clicks.drops import Drop
from navtropy.clicks.marks import ASIDE, BARE, CALL, FROM_SCRIPT, PAGE, SAME_USER
from navtropy.native.intrinsics import prefetch
from navtropy.native.kernels import kernel
from navtropy.sessions.navigation import calls, failures, output, referrers, robots, walks
from navtropy.sessions.navigation.clients import NOWHERE, lifetime, place_of, since
from navtropy.sessions.navigation.facts import Facts, claim, home, zero
from navtropy.sessions.navigation.output import Output, add_click, add_note
from navtropy.sessions.navigation.request import LONG_AGO, Request
from navtropy.sessions.navigation.walks import NONE

_ASSET, _BEACON, _FEED = int(Drop.ASSET), int(Drop.BEACON), int(Drop.FEED)
_PREFETCH, _SCANNER = int(Drop.PREFETCH), int(Drop.SCANNER)
_SCRIPT_CALL, _FRAME, _SCRAPER = int(Drop.SCRIPT_CALL), int(Drop.FRAME), int(Drop.SCRAPER)


@kernel
def follow(
    rows: Records, start: int, keys: Keys, client_rows: Ids, earlier_rows: Ids, until: int,
    finds_robots: bool, clients: Records, facts: Facts, out: Output,
) -> int:  # fmt: skip
    """Go through the rows from `start` until they end or `out` is full, and return how far."""
    cursor = out.cursor[0]
    for at in range(start, len(rows)):
        room = min(len(out.clicks) - cursor["clicks"], len(out.notes) - cursor["notes"])
        if room < output.MOST_PER_ROW:
            return at
        soon = min(at + 6, len(rows) - 1)
        prefetch(clients, client_rows[soon])
        prefetch(facts.pages, home(facts.pages, keys[rows[soon]["page"]]))
        prefetch(facts.pages, home(facts.pages, rows[soon]["referrer"]))
        row, client = rows[at], clients[client_rows[at]]
        cursor["clock"] = max(cursor["clock"], min(row["time"], until))
        if client["expires"] < cursor["clock"]:
            zero(clients, client_rows[at])
        if row["marks"] & SAME_USER:
            _join(row, client_rows[at], earlier_rows[at], clients, out)
        else:
            _follow_row(row, at, keys[row["page"]], finds_robots, client, facts, out)
        client["expires"] = cursor["clock"] + lifetime(client, cursor["timeout"])
    return len(rows)


@kernel
def _join(row: Record, new: int, old: int, clients: Records, out: Output) -> None:
    """A cookie that was not seen before goes on with the visit that had none yet."""
    clock = out.cursor[0]["clock"]
    if old == NOWHERE or clients[new]["expires"] or clients[old]["expires"] < clock:
        return
    if clients[old]["pages"] == 1 and not clients[old]["robot"]:
        clients[new] = clients[old]
        zero(clients, old)
        clients[old]["expires"] = clock + lifetime(clients[old], out.cursor[0]["timeout"])
        if clients[new]["clicks"]:
            add_click(out, row, clients[new]["page"], SAME_USER)


@kernel
def _follow_row(
    row: Record, at: int, key: np.uint64, finds_robots: bool,
    client: Record, facts: Facts, out: Output,
) -> None:  # fmt: skip
    moment, site = row["time"] // 1000, facts.sites[claim(facts.sites, np.uint64(row["site"]))]
    named, guessed = referrers.source_of(row, at, moment, client, site, facts, out)
    source = NONE if row["marks"] & FROM_SCRIPT else named
    _note_open_page(row, key, named, moment, client, site, facts, out)
    if client["robot"] or row["drop"] in (_ASSET, _BEACON, _FEED):
        out.drops[at] = 0 if row["drop"] else client["robot"]
        client["part_at"] = moment
        client["feeds"] = min(client["feeds"] + (row["drop"] == _FEED), 2)
        return

    if not walks.is_in_session(client, row["time"], out) and not (source and client["doubts"]):
        client["segment"] = row["segment"]
    view = place_of(client["viewed"], client["views"], source) if source else NOWHERE
    age = LONG_AGO if view == NOWHERE else since(moment, client["viewed_at"][view])
    request = Request(row, at, moment, key, source, view, age)
    if finds_robots and robots.is_scanner(request, client, site):
        _drop_client(request, _SCANNER, client, out)
    elif row["status"] < 300 or row["status"] == 304:
        slot = claim(facts.pages, key)
        drop = row["drop"] or (_PREFETCH if named != source else 0)
        drop = _judge(request, drop, slot, finds_robots, client, site, facts, out)
        if not client["robot"]:
            _count(request, drop, guessed, facts.pages[slot], client, site, facts, out)
    elif site["has_clicks"]:
        failures.note_failure(request, client, facts, out)


@kernel
def _note_open_page(
    row: Record, key: np.uint64, named: np.uint64, moment: int,
    client: Record, site: Record, facts: Facts, out: Output,
) -> None:  # fmt: skip
    """A request shows that the page which it names is open, and an asset shows a browser."""
    # Only a query tells a page's call to itself from a Referer that is simply the URL again.
    is_other = (named != key or row["url"] > 0xFF) and not row["marks"] & FROM_SCRIPT
    opened = named if is_other else NONE
    if row["drop"] == _ASSET:
        site["has_subrequests"] |= opened != NONE
        from_here = named or not row["referrer"] or row["marks"] & BARE
        if from_here and client["pages"] and not row["marks"] & ASIDE:
            robots.note_asset(client, site, facts.cohorts)
            opened = opened if opened or client["clicks"] else client["landing"]
    if opened == key and (opened != client["landing"] or client["clicks"]):
        return
    forged = robots.may_forge(client) and opened == client["landing"]
    if opened and not forged and not client["robot"]:
        walks.confirm(row, opened, moment, client, site, facts.pages, out)


@kernel
def _judge(
    request: Request, drop: int, slot: int, finds_robots: bool,
    client: Record, site: Record, facts: Facts, out: Output,
) -> int:  # fmt: skip
    """The drop of a request that was answered, given the one that it has so far, or 0."""
    row, page = request.row, facts.pages[slot]
    calls.note_asker(row, page, site)
    if drop or not row["status"]:
        return drop
    if not row["marks"] & PAGE:
        if failures.follows_redirected_call(request, client):
            return _SCRIPT_CALL
        call = calls.judge_request(request, slot, client, site, facts.pages, out)
        if call:
            return call
    robot = robots.judge_page(request, client, site, facts.cohorts)
    if robot and finds_robots:
        _drop_client(request, robot, client, out)
        return robot
    if client["flags"] & robots.PROVEN:
        return 0
    doubtful = robots.is_in_robot_cohort(row, page, client, site, facts.cohorts)
    # Only a client with a cache is answered 304.
    return _SCRAPER if doubtful and finds_robots and row["status"] != 304 else 0


@kernel
def _count(
    request: Request, drop: int, guessed: bool, page: Record,
    client: Record, site: Record, facts: Facts, out: Output,
) -> None:  # fmt: skip
    """As a click, or as a drop that may yet turn out to be one."""
    row, at, moment, key, source, view, age = request
    if not drop:
        before = client["page"]
        returned = walks.click(
            row, page, source, row["url"], moment, client, site, facts.pages, out
        )
        if returned and guessed:
            add_note(out, output.GUESSED_RETURN, at, before, 0)
    elif drop != _FRAME or page["verdict"]:
        walks.doubt(row, key, view, moment, drop, client)
        client["landing"] = key if drop == _SCRAPER else client["landing"]
        out.doubts[at] = True
    out.drops[at], client["redirects"] = 0 if row["drop"] else drop, 0

    if source and (row["marks"] & CALL or drop == _SCRIPT_CALL) and age > calls.MOMENT:
        client["live"] = source
    if view != NOWHERE and drop == _SCRIPT_CALL and (page["verdict"] or row["marks"] & CALL):
        robots.note_proof(client, site, facts.cohorts, robots.LOADED)


@kernel
def _drop_client(request: Request, robot: int, client: Record, out: Output) -> None:
    out.drops[request.at] = 0 if request.row["drop"] else robot
    add_note(out, output.ROBOT, request.at, NONE, robot)["number"] = client["clicks"]
    client["robot"], client["clicks"] = robot, 0
