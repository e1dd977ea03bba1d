"""Which requests a browser made without a click, where no header says so."""

import numpy as np

from navtropy.arrays import Record, Records
from navtropy.clicks.drops import Drop
from navtropy.clicks.marks import API, DATA
from navtropy.native.kernels import kernel
from navtropy.sessions.navigation.clients import NOWHERE, REQUESTS, place_of, since
from navtropy.sessions.navigation.facts import find
from navtropy.sessions.navigation.output import LEARNED, Output, add_note
from navtropy.sessions.navigation.request import LONG_AGO, Request
from navtropy.sessions.navigation.verdicts import decide, drop_of

MOMENT = 1500
"""Milliseconds. In a log of whole seconds, this second or the next."""
LOADING = 10_000
"""How long a page may go on asking for its parts."""
_SLOW_MOMENT = 3000  # A slow page's scripts. People are as quick, but not every time.

_WINDOW = 256
_MOST_BEATS = 10
_SETTLED, _PROMPT, _BEATS = 1, 2, 4  # The flags of a client's request. Beats are counted from 4 up.
_SCRIPT_CALL, _PREFETCH = int(Drop.SCRIPT_CALL), int(Drop.PREFETCH)


@kernel
def is_even(gap: int, earlier: int) -> bool:
    return earlier >= 2000 and abs(gap - earlier) <= max(1000, earlier // 20)


@kernel
def note_asker(row: Record, page: Record, site: Record) -> None:
    """A path that only one user has asked for is forgotten when that user is erased."""
    visitor = np.int32(row["user"] >> np.uint64(33)) | 1
    if not page["visitor"]:
        page["visitor"], page["is_api"] = visitor, row["marks"] & API != 0
        site["api_pages"] = min(site["api_pages"] + page["is_api"], 1 << 20)
    page["is_shared"] |= page["visitor"] != visitor


@kernel
def judge_request(
    request: Request, slot: int, client: Record, site: Record, pages: Records, out: Output
) -> int:
    """Learn from a request for the page in this slot, and return its drop or 0."""
    row, page = request.row, pages[slot]
    if not request.source:
        if row["marks"] & DATA:
            return _PREFETCH
        return drop_of(page["verdict"]) if page["verdict"] and not row["referrer"] else 0
    was_known = page["verdict"] > 0
    drop = _judge_linked(request, slot, client, site, pages)
    site["has_subrequests"] |= drop != 0
    if page["verdict"] and not was_known:
        # Its clicks are taken back only once, and not if it has ever proved to be a page.
        mistaken = 0 if page["settled"] else drop_of(page["verdict"])
        add_note(out, LEARNED, request.at, page["key"], mistaken)
        page["views"] &= page["settled"]
        page["settled"] = 1
    return drop


@kernel
def _judge_linked(request: Request, slot: int, client: Record, site: Record, pages: Records) -> int:
    row, _, moment, _, source, _, age = request
    page, prompt = pages[slot], age <= MOMENT
    beats, repeats = _note_request(client, slot, source, moment, prompt, not page["named"])
    # People too turn pages at an even pace for a while.
    polled = beats >= (
        3 if site["has_subrequests"] and row["url"] == client["url"] else _MOST_BEATS
    )
    if page["key"] == source:
        # A page that asks for itself says nothing about whether it is one.
        adds_query = row["url"] > 0xFF and row["url"] & 0xFF == client["url"]
        soon = prompt or (adds_query and age <= LOADING)
        automatic = row["marks"] & DATA or (soon and site["has_subrequests"]) or polled
        return _SCRIPT_CALL if automatic else 0
    if row["marks"] & DATA:
        return 0 if _opens_page(page["key"], source, prompt, moment, client, site) else _PREFETCH

    marked = row["marks"] & API and not page["named"] and 3 * site["api_opened"] < site["api_pages"]
    # Documentation under /api/ links to more of the same.
    marked = marked and not pages[find(pages, source)]["is_api"]
    page["requests"] += 1
    if beats:
        page["timed"] += 2 if beats == 2 else beats > 2
    elif MOMENT < age < LONG_AGO and _keeps_its_delay(page, site, age):
        page["timed"] += 1
    page["stayed"] += repeats
    page["prompt"] += not beats and age <= _SLOW_MOMENT
    page["instant"] += prompt
    page["marked"] += marked != 0
    decide(page, site)

    if page["verdict"]:
        return drop_of(page["verdict"])
    if marked or (polled and page["key"] == client["page"]) or (beats > 2 and not page["named"]):
        return _SCRIPT_CALL
    if not prompt or (page["named"] and 10 * page["prompt"] < page["requests"]):
        return 0
    # In a log of page views alone, a quick click has nothing to confirm it.
    if site["has_subrequests"] or 4 * page["ignored"] >= page["requests"]:
        return _PREFETCH if page["named"] else _SCRIPT_CALL
    return 0


@kernel
def note_link(client: Record, pages: Records, source: np.uint64, target: np.uint64) -> None:
    """A link was followed from `source`, so whatever else that page asked for was not left by."""
    for place in range(min(client["requests"], REQUESTS)):
        flags = client["asked_flags"][place]
        if client["asked_from"][place] == np.uint32(source) and not flags & _SETTLED:
            page = pages[client["asked"][place]]
            if page["key"] != target:
                page["stayed"] += 1
                page["ignored"] += flags & _PROMPT != 0
                client["asked_flags"][place] |= _SETTLED


@kernel
def _keeps_its_delay(page: Record, site: Record, age: int) -> bool:
    """Whether it comes as long after its page as it did last time, which real pages here don't."""
    same, page["delay"] = abs(age - page["delay"]) <= 1000, age
    if page["named"]:
        if site["same_delays"] + site["other_delays"] > _WINDOW:
            site["same_delays"] //= 2
            site["other_delays"] //= 2
        site["same_delays"] += same
        site["other_delays"] += not same
    return bool(same and site["other_delays"] > site["same_delays"] + 2)


@kernel
def _note_request(
    client: Record, slot: int, source: np.uint64, moment: int, prompt: bool, unnamed: bool
) -> tuple[int, bool]:
    """How many even gaps in a row it has come after, if several, and whether it is a repeat."""
    place = elsewhere = NOWHERE
    for known in range(min(client["requests"], REQUESTS)):
        if client["asked"][known] != slot:
            continue
        if client["asked_from"][known] == np.uint32(source):
            place = known
        elif elsewhere == NOWHERE or client["asked_at"][known] > client["asked_at"][elsewhere]:
            elsewhere = known
    view, repeats = place_of(client["viewed"], client["views"], source), place != NOWHERE
    if repeats and view != NOWHERE:
        # If the page has been loaded again, so have its timers.
        repeats = since(moment, client["viewed_at"][view]) >= since(
            moment, client["asked_at"][place]
        )
    # The timers of a single-page app go on from one page to the next.
    earlier = place if repeats else elsewhere if unnamed else NOWHERE
    beats = gap = 0
    if earlier != NOWHERE:
        gap = since(moment, client["asked_at"][earlier])
        if is_even(gap, client["asked_gap"][earlier]):
            beats = min(max(client["asked_flags"][earlier] // _BEATS, 1) + 1, _MOST_BEATS)
    if place == NOWHERE:
        place = client["requests"] % REQUESTS
        client["requests"] += 1
    client["asked"][place], client["asked_from"][place] = slot, source
    client["asked_at"][place], client["asked_gap"][place] = moment, gap
    client["asked_flags"][place] = beats * _BEATS | prompt * _PROMPT
    return beats, repeats


@kernel
def _opens_page(
    page: np.uint64, source: np.uint64, prompt: bool, moment: int, client: Record, site: Record
) -> bool:
    """Whether a framework's request for a page's data is a click. Prefetches come in bursts."""
    burst = client["data_source"] == np.uint32(source) and since(moment, client["data_at"]) <= 1000
    site["data_bursts"] += burst and not client["data_burst"]
    client["data_source"], client["data_at"] = source, moment
    client["data_burst"] = burst or prompt
    if burst or prompt:
        return False
    site["lone_data"] += 1
    if site["lone_data"] > _WINDOW:
        site["lone_data"], site["data_bursts"] = site["lone_data"] // 2, site["data_bursts"] // 2
    prefetched = place_of(client["in_doubt"], client["doubts"], page) != NOWHERE
    return bool(prefetched or 5 * site["data_bursts"] < site["lone_data"])
