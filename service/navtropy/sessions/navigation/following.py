"""The loop over rows in time order."""

import numpy as np

from navtropy.arrays import Ids, Keys, Record, Records
from navtropy.clicks.drops import Drop
from navtropy.clicks.marks import API, ASIDE, BARE, CALL, DATA, FROM_SCRIPT, PAGE, SAME_USER
from navtropy.counts.transitions import BACKGROUND, IN_VISIT, LOOP
from navtropy.native.intrinsics import prefetch
from navtropy.native.kernels import kernel
from navtropy.sessions.counting import visitor_of
from navtropy.sessions.navigation import calls, output, referrers, robots, walks
from navtropy.sessions.navigation.clients import NOWHERE, lifetime, place_of, since
from navtropy.sessions.navigation.facts import Facts, claim, find, home, zero
from navtropy.sessions.navigation.output import Output, add_click, add_note
from navtropy.sessions.navigation.walks import NONE

_ASSET, _BEACON, _FEED = int(Drop.ASSET), int(Drop.BEACON), int(Drop.FEED)
_PREFETCH = int(Drop.PREFETCH)
_SCRIPT_CALL, _FRAME, _SCRAPER = int(Drop.SCRIPT_CALL), int(Drop.FRAME), int(Drop.SCRAPER)
_FLOOD, _CRAWLER = int(Drop.FLOOD), int(Drop.CRAWLER)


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
    if (
        old == NOWHERE
        or clients[new]["expires"]
        or clients[old]["expires"] < out.cursor[0]["clock"]
    ):
        return
    if clients[old]["pages"] == 1 and not clients[old]["robot"]:
        clients[new] = clients[old]
        zero(clients, old)
        if clients[new]["clicks"]:
            add_click(out, row, clients[new]["page"], SAME_USER)


@kernel
def _follow_row(
    row: Record, at: int, key: np.uint64, finds_robots: bool,
    client: Record, facts: Facts, out: Output,
) -> None:  # fmt: skip
    moment, drop = row["time"] // 1000, row["drop"]
    site = facts.sites[claim(facts.sites, np.uint64(row["site"]))]
    source, guessed = _source_of(row, at, moment, client, site, facts, out)
    by_script = source and row["marks"] & FROM_SCRIPT
    source = NONE if by_script else source

    opened = source if source != key else NONE
    site["has_subrequests"] |= drop == _ASSET and source != NONE
    from_here = source or by_script or not row["referrer"] or row["marks"] & BARE
    if drop == _ASSET and from_here and client["pages"] and not row["marks"] & ASIDE:
        robots.note_proof(client, site, facts.cohorts, robots.LOADED)
        # An address may pass from a robot to a person.
        if client["robot"] != _FLOOD and client["robot"] != _CRAWLER:
            client["robot"] = 0
        opened = opened if opened or client["clicks"] else client["landing"]
    if client["robot"]:
        out.drops[at] = 0 if drop else client["robot"]
        return
    if opened and not (robots.may_forge(client) and opened == client["landing"]):
        walks.confirm(row, opened, moment, client, site, facts.pages, out)
    if drop in (_ASSET, _BEACON, _FEED):
        client["part_at"] = moment
        client["feeds"] = min(client["feeds"] + (drop == _FEED), 2)
        return

    if not walks.is_in_session(client, row["time"], out) and not (source and client["doubts"]):
        client["segment"] = row["segment"]
    view = place_of(client["viewed"], client["views"], source) if source else NOWHERE
    age = calls.LONG_AGO if view == NOWHERE else since(moment, client["viewed_at"][view])
    failed = row["status"] >= 300 and row["status"] != 304
    refused = 400 <= row["status"] < 500 or row["method"]
    robot = robots.judge_error(client) if refused and view == NOWHERE else 0
    if failed and site["has_clicks"] and not (robot and finds_robots):
        _note_failure(row, at, key, source, age, moment, client, facts, out)
    if not failed:
        redirected = client["redirects"] and since(moment, client["redirected_at"]) <= 1000
        slot = claim(facts.pages, key)
        page = facts.pages[slot]
        _note_visitor(row, page, site)
        if by_script and not drop:
            drop = _PREFETCH
        elif redirected and client["call_redirected"] and not drop and not row["marks"] & PAGE:
            drop = _SCRIPT_CALL
        elif row["status"] and not drop and not row["marks"] & PAGE:
            drop = _judge_request(
                row, at, source, age, moment, client, site, facts.pages, slot, out
            )
        if row["status"] and not drop:
            if (
                view != NOWHERE
                and age >= robots.PAUSE
                and source != key
                and not robots.may_forge(client)
            ):
                robots.note_proof(client, site, facts.cohorts, robots.BROWSED)
            robot = robots.judge_page(row, key, source, moment, client, site, facts.cohorts)
            if not client["flags"] & robots.PROVEN:
                doubtful = robots.is_in_robot_cohort(row, page, client, site, facts.cohorts)
                # Only a client with a cache is answered 304.
                drop = _SCRAPER if doubtful and finds_robots and row["status"] != 304 else 0
        if robot and finds_robots:
            drop = drop if row["drop"] else robot
        elif not drop:
            before, url = client["page"], row["url"]
            returned = walks.click(row, page, source, url, moment, client, site, facts.pages, out)
            if returned and guessed:
                add_note(out, output.GUESSED_RETURN, at, before, 0)
        elif drop != _FRAME or page["verdict"]:
            walks.doubt(row, key, view, moment, drop, client)
            client["landing"] = key if drop == _SCRAPER else client["landing"]
            out.doubts[at] = True
        if source and (row["marks"] & CALL or drop == _SCRIPT_CALL) and age > calls.MOMENT:
            client["live"] = source
        if view != NOWHERE and drop == _SCRIPT_CALL and (page["verdict"] or row["marks"] & CALL):
            robots.note_proof(client, site, facts.cohorts, robots.LOADED)
        out.drops[at], client["redirects"] = 0 if row["drop"] else drop, 0
    if robot and finds_robots:
        client["robot"] = robot
        add_note(out, output.ROBOT, at, NONE, robot)["number"] = client["clicks"]
        client["clicks"] = 0


@kernel
def _source_of(
    row: Record, at: int, moment: int, client: Record, site: Record, facts: Facts, out: Output
) -> tuple[np.uint64, bool]:
    """The page of the site that a row's Referer names, and whether that rests on a guess."""
    referrer = np.uint32(row["referrer"]) ^ row["origin"]
    repeated, client["last_referrer"] = client["last_referrer"] == referrer, referrer
    if not row["status"] and not walks.is_in_session(client, row["time"], out):
        client["first_referrer"] = referrer
    elif client["first_referrer"] != referrer:
        client["first_referrer"] = 0
    if not row["referrer"]:
        return NONE, False
    host = facts.hosts[claim(facts.hosts, np.uint64(row["origin"]))]
    if not referrers.is_own(row, client, site, host):
        return NONE, False
    if not row["status"] and referrers.is_stale(
        row, repeated, client, site, facts.pages[find(facts.pages, client["page"])]
    ):
        return row["referrer"] if row["referrer"] == client["page"] else NONE, False

    unsure = not host["has_paths"] and not referrers.sends_origin_only(host)
    referrers.note_policy(row, client, host, moment)
    origin_only = referrers.sends_origin_only(host)
    if unsure and (origin_only or host["has_paths"]):
        add_note(out, output.ORIGIN_ONLY if origin_only else output.PATHS_SEEN, at, NONE, 0)
    site["sends_paths"] = host["has_paths"] and not origin_only
    if origin_only:
        return NONE, False
    return row["referrer"], unsure and row["marks"] & BARE != 0


@kernel
def _judge_request(
    row: Record, at: int, source: np.uint64, age: int, moment: int,
    client: Record, site: Record, pages: Records, slot: int, out: Output,
) -> int:  # fmt: skip
    page = pages[slot]
    if not source:
        if row["marks"] & DATA:
            return _PREFETCH
        return calls.drop_of(page["verdict"]) if page["verdict"] and not row["referrer"] else 0
    was_known = page["verdict"] != calls.UNDECIDED
    drop = calls.judge_request(row, source, age, moment, client, site, pages, slot)
    site["has_subrequests"] |= drop != 0
    if page["verdict"] and not was_known:
        mistaken = 0 if page["settled"] else calls.drop_of(page["verdict"])
        add_note(out, output.LEARNED, at, page["key"], mistaken)
        page["views"] &= page["settled"]
        page["settled"] = 1
    return drop


@kernel
def _note_visitor(row: Record, page: Record, site: Record) -> None:
    visitor = np.int32(row["user"] >> np.uint64(33)) | 1
    if not page["visitor"]:
        page["visitor"], page["is_api"] = visitor, row["marks"] & API != 0
        site["api_pages"] = min(site["api_pages"] + page["is_api"], 1 << 20)
    page["is_shared"] |= page["visitor"] != visitor


@kernel
def _note_failure(
    row: Record, at: int, key: np.uint64, source: np.uint64, age: int, moment: int,
    client: Record, facts: Facts, out: Output,
) -> None:  # fmt: skip
    pages = facts.pages
    in_a_row = row["status"] < 400 and since(moment, client["redirected_at"]) <= 2000
    client["redirects"] = min(client["redirects"] + 1, 6) if in_a_row else row["status"] < 400
    client["redirected_at"] = moment

    page, in_session = pages[find(pages, key)], walks.is_in_session(client, row["time"], out)
    known = page["key"] == key
    background = row["marks"] & (CALL | DATA) != 0
    background |= known and page["verdict"] != calls.UNDECIDED and not row["marks"] & PAGE
    client["call_redirected"] = background or (in_a_row and client["call_redirected"])
    if not row["marks"] & PAGE and not (known and page["named"]):
        # A slow page is still loading for as long as its parts keep coming.
        loading = age <= calls.LOADING and since(moment, client["part_at"]) <= calls.MOMENT
        unasked = not client["redirects"] and (age <= calls.MOMENT or loading)
        if source and row["status"] >= 400 and not row["method"]:
            # What mostly fails while its page loads is an image, however late it comes.
            path = facts.cohorts[robots.count_visit(facts.cohorts, ~key)]
            path["proven"] += not unasked
            unasked |= 2 * path["proven"] < path["visits"]
        background |= unasked or row["marks"] & API != 0
        client["part_at"] = moment if unasked else client["part_at"]
    flags = IN_VISIT * in_session | BACKGROUND * background | LOOP * (client["redirects"] == 5)
    note = add_note(out, output.FAILED, at, NONE, flags)
    if source and walks.was_shown(source, client, pages):
        note["page"] = source
    note["number"] = visitor_of(row["user"], client["started"] if in_session else row["time"])
    note["segment"] = client["segment"]
