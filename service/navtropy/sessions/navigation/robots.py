"""Clients with a browser's agent that do not behave like people.

Any one sign fits some people too: a cached visit, a privacy setting, an office behind one address.
So a sign counts only where the site's other visitors differ, and it takes two, or one extreme.
"""

import numpy as np

from navtropy.arrays import Record, Records
from navtropy.clicks.drops import Drop
from navtropy.native.index import mix
from navtropy.native.kernels import kernel
from navtropy.sessions.navigation.calls import is_even
from navtropy.sessions.navigation.clients import NOWHERE, since
from navtropy.sessions.navigation.facts import claim
from navtropy.sessions.navigation.request import LONG_AGO, Request

LOADED, BROWSED, REPEATS_A_WALK, IN_COHORTS, BEGAN_LINKED, BEGAN_ON_SOURCE = 1, 2, 4, 8, 16, 32
"""A client's flags. It has fetched what a page loads; it has followed a link after a pause."""
PROVEN = LOADED | BROWSED

PAUSE = 2000
_SHORT_WALK = 7  # Pages, if they are the same pages at the same pace again and again.
_WALK = 12  # Pages, before a walk is judged.
_SAMPLED_STEPS = 4  # Of each client, so that no robot can set the site's standard.
_WINDOW = 256
_LEAST_CACHED = 1 / 3
_FEW_PEOPLE = 1 / 7
_LONGEST = 0xFFFF
_FLOOD, _MONITOR = int(Drop.FLOOD), int(Drop.MONITOR)
_CRAWLER, _FEED_READER = int(Drop.CRAWLER), int(Drop.FEED_READER)


@kernel
def note_proof(client: Record, site: Record, cohorts: Records, proof: int) -> None:
    before = client["flags"]
    if before & proof:
        return
    client["flags"] |= proof
    if not before & PROVEN:
        site["proven_visits"] = min(site["proven_visits"] + 1, _WINDOW)
        for slot in client["cohorts"]:
            cohorts[slot]["proven"] += before & IN_COHORTS != 0
    # Robots that forge Referers do so from their first request, and must not set the standard.
    if before & BEGAN_LINKED:
        return
    site["browsing_visits"] += proof == BROWSED
    site["browsing_with_assets"] += client["flags"] & PROVEN == PROVEN
    if site["browsing_visits"] > _WINDOW:
        site["browsing_visits"] //= 2
        site["browsing_with_assets"] //= 2


@kernel
def note_asset(client: Record, site: Record, cohorts: Records) -> None:
    note_proof(client, site, cohorts, LOADED)
    # An address may pass from a robot to a person. These two robots may fetch assets themselves.
    if client["robot"] != _FLOOD and client["robot"] != _CRAWLER:
        client["robot"] = 0


@kernel
def may_forge(client: Record) -> bool:
    """Whether its first request named itself as Referer, and it has loaded nothing since."""
    return bool(client["flags"] & (BEGAN_ON_SOURCE | LOADED) == BEGAN_ON_SOURCE)


@kernel
def serves_assets(site: Record) -> bool:
    """Whether most of those who follow links here also fetch assets that this log shows."""
    visits = site["browsing_visits"]
    return bool(visits >= 5 and 2 * site["browsing_with_assets"] >= visits)


@kernel
def is_in_robot_cohort(
    row: Record, page: Record, client: Record, site: Record, cohorts: Records
) -> bool:
    """Whether a client that has not proved to be a browser is one of many that never do.

    Its cohorts are the visits with its agent, those with its Referer's host and first page, those
    with that host and a first page as seldom seen, and all, which count if the others are too few.
    """
    slots, everyone = client["cohorts"], np.uint64(row["site"]) << np.uint64(32)
    if not client["flags"] & IN_COHORTS:
        client["flags"] |= IN_COHORTS
        slots[0] = count_visit(cohorts, everyone | row["agent_or_id"])
        slots[1] = count_visit(cohorts, page["key"] + row["origin"])
        slots[2] = count_visit(
            cohorts, mix(everyone | row["origin"]) + np.uint64(page["named"] > 9)
        )
        slots[3] = count_visit(cohorts, everyone)
    if not serves_assets(site):
        return False
    # For each person who proves to be one, so many show nothing because all is in their cache.
    loading = site["browsing_with_assets"]
    cached = max((site["browsing_visits"] - loading) / loading, _LEAST_CACHED)
    doubtful = vouched = False
    for place, slot in enumerate(slots):
        proven = cohorts[slot]["proven"]
        unproven = cohorts[slot]["visits"] - proven
        if (proven + 1) * cached < _FEW_PEOPLE * unproven and unproven > 6:
            doubtful |= place < 3 or not vouched
        vouched |= proven >= max(unproven // 2, 3)
    return doubtful


@kernel
def count_visit(cohorts: Records, key: np.uint64) -> int:
    slot = claim(cohorts, key)
    cohort = cohorts[slot]
    if cohort["visits"] >= _WINDOW:
        cohort["visits"], cohort["proven"] = cohort["visits"] // 2, cohort["proven"] // 2
    cohort["visits"] += 1
    return slot


@kernel
def is_scanner(request: Request, client: Record, site: Record) -> bool:
    """Whether most of a client's requests are refused or are posts, with no link to them."""
    row = request.row
    refused = 400 <= row["status"] < 500 and row["url"] != client["refused_url"]
    posted = row["method"] and site["sends_paths"] and not request.source
    if request.place != NOWHERE or not (refused or posted):
        return False
    client["errors"], client["refused_url"] = min(client["errors"] + 1, _LONGEST), row["url"]
    return bool(client["errors"] >= max(6, client["pages"]) and not client["flags"] & PROVEN)


@kernel
def judge_page(request: Request, client: Record, site: Record, cohorts: Records) -> int:
    """Note a request for a page, and return the `Drop` of the robot that this shows, or 0."""
    row, _, moment, page, source, _, age = request
    if PAUSE <= age < LONG_AGO and source != page and not may_forge(client):
        note_proof(client, site, cohorts, BROWSED)
    if source and not client["pages"]:
        client["flags"] |= BEGAN_LINKED | BEGAN_ON_SOURCE * (source == page)
    _note_step(row, source != 0, moment, client, site)
    if client["pages"] <= _WALK:
        client["walk"] = mix(client["walk"] + page)
    others_vary = site["uneven_steps"] >= 5 and 10 * site["uneven_steps"] >= site["paced_steps"]
    if client["pages"] == _SHORT_WALK or client["pages"] == _WALK:
        steady = client["steady_run"] >= client["pages"] - 2
        walks = count_visit(cohorts, client["walk"])
        cohorts[walks]["proven"] += not steady
        visits, unsteady = cohorts[walks]["visits"], cohorts[walks]["proven"]
        if steady and others_vary and visits >= 3 * unsteady + 4:
            return _CRAWLER
        client["flags"] |= REPEATS_A_WALK if client["pages"] == _WALK and visits > 3 else 0

    proven = client["flags"] & PROVEN != 0
    if client["feeds"] >= 2 and not proven and serves_assets(site):
        return _FEED_READER
    others_pause = site["paused_steps"] >= 2 and 3 * site["paused_steps"] >= site["steps"]
    if client["pages"] < 8 or not (others_pause or site["proven_visits"] > proven):
        return 0
    if client["backlog"] > 60_000 and (not proven or client["repeat_run"] >= 60):
        return _FLOOD
    if min(client["even_run"], client["repeat_run"]) >= (30 if proven else 6):
        return _MONITOR

    others_link = site["browsing_visits"] >= 5 and 8 * site["linked_steps"] >= site["steps"]
    even = client["even_run"] if others_vary else 0
    signs = int(even >= _WALK - 2 or (others_pause and client["fast_run"] >= _WALK - 1))
    signs += others_link and client["unlinked_run"] >= _WALK - 1
    signs += serves_assets(site) and not client["flags"] & LOADED
    signs += client["flags"] & REPEATS_A_WALK != 0
    if client["pages"] < _WALK or (signs < 2 and even < 3 * _WALK):
        return 0
    return _FLOOD if client["backlog"] > 500 * _WALK else _CRAWLER


@kernel
def _note_step(row: Record, linked: bool, moment: int, client: Record, site: Record) -> None:
    gap = since(moment, client["page_at"])
    if client["pages"]:
        # In whole seconds, a quick reader's gaps look even too.
        even = gap >= 4000 and is_even(gap, client["gap"])
        client["even_run"] = _extended(client["even_run"], even)
        steady = is_even(gap, client["gap"])
        client["steady_run"] = _extended(client["steady_run"], steady)
        client["fast_run"] = _extended(client["fast_run"], gap < PAUSE)
        client["repeat_run"] = _extended(client["repeat_run"], row["url"] == client["last_url"])
        client["unlinked_run"] = _extended(client["unlinked_run"], not linked)
        # By how many milliseconds the client is ahead of one page a second.
        client["backlog"] = min(max(client["backlog"] + 1000 - gap, 0), 1 << 20)
        if client["pages"] <= _SAMPLED_STEPS:
            _sample_step(site, linked, gap, client["gap"], even)
        client["gap"] = gap
    client["pages"] = min(client["pages"] + 1, _LONGEST)
    client["page_at"], client["last_url"] = moment, row["url"]


@kernel
def _sample_step(site: Record, linked: bool, gap: int, earlier_gap: int, even: bool) -> None:
    if site["steps"] >= 4 * _WINDOW:
        site["steps"], site["linked_steps"] = site["steps"] // 2, site["linked_steps"] // 2
        site["paused_steps"] //= 2
        site["paced_steps"] //= 2
        site["uneven_steps"] //= 2
    site["steps"] += 1
    site["linked_steps"] += linked
    site["paused_steps"] += gap >= PAUSE
    if min(gap, earlier_gap) >= 4000:
        site["paced_steps"] += 1
        site["uneven_steps"] += not even


@kernel
def _extended(run: int, goes_on: bool) -> int:
    return min(run + 1, _LONGEST) if goes_on else 0
