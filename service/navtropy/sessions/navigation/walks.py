"""A client's clicks as one walk: the page that each came from, and the returns between them."""

import numpy as np

from navtropy.arrays import Record, Records
from navtropy.clicks.drops import Drop
from navtropy.clicks.marks import DATA, RELOAD, RETURN
from navtropy.native.kernels import kernel
from navtropy.sessions.navigation import calls, verdicts
from navtropy.sessions.navigation.clients import (
    NOWHERE,
    is_repeat,
    led_here,
    note_doubt,
    note_view,
    place_of,
    since,
)
from navtropy.sessions.navigation.facts import find
from navtropy.sessions.navigation.output import Output, add_click

NONE = np.uint64(0)
_NAMED, _SAMPLED = 1, 2  # The flags of a client's view.
_PREFETCH = int(Drop.PREFETCH)


@kernel
def is_in_session(client: Record, time: int, out: Output) -> bool:
    return bool(client["clicks"] and abs(time - client["last_click"]) <= out.cursor[0]["timeout"])


@kernel
def click(
    row: Record, page: Record, source: np.uint64, url: int, moment: int,
    client: Record, site: Record, pages: Records, out: Output,
) -> bool:  # fmt: skip
    """Count a click on a page, and return whether a return to its source was inferred."""
    key, back_to = page["key"], NONE
    if is_in_session(client, row["time"], out):
        back_to = _return_before(row, key, source, url, client, pages)
    else:
        client["started"], client["entry"] = row["time"], key
    if back_to:
        add_click(out, row, back_to, RETURN)
    add_click(out, row, key, 0)["segment"] = client["segment"]

    if source and source != key:
        calls.note_link(client, pages, source, key)
        left = pages[find(pages, source)]
        left["led"] += left["key"] == source
    client["page"], client["source"], client["url"] = key, source, url
    client["live"] = key
    client["sends_referers"] |= source != NONE and site["sends_paths"]
    client["clicks"], client["last_click"] = client["clicks"] + 1, row["time"]
    page["views"] = site["has_clicks"] = 1
    # Of the views of known pages, the site keeps the share that go on to load something.
    sampled = source and page["named"]
    client["viewed_flags"][note_view(client, key, source, url, moment)] = _SAMPLED if sampled else 0
    if sampled:
        if site["linked_views"] >= 1024:
            site["linked_views"] //= 2
            site["loading_views"] //= 2
        site["linked_views"] += 1
    if client["doubts"]:
        _end_doubt(client, key)
    return bool(back_to and back_to == source)


@kernel
def _return_before(
    row: Record, key: np.uint64, source: np.uint64, url: int, client: Record, pages: Records
) -> np.uint64:
    """The page that the client must have gone back to before a click, if any."""
    seen = row["status"] and (key == client["entry"] or _has_viewed(client, key))
    # A reload repeats the Referer of the first load, or the lack of one.
    again = is_repeat(client, key, source, url)
    if source:
        asks_afresh = seen and row["marks"] & RELOAD and not client["redirects"]
        runs = client["live"] == key and (again or (seen and key != client["page"]))
        reloads = asks_afresh or runs
    else:
        reloads = seen and client["sends_referers"]
    if reloads or not source:
        return key if reloads and key != client["page"] else NONE
    if source == client["page"]:
        return NONE
    # So does Back to a page that was not kept. To go back further and follow the same link again
    # looks alike, and is rarer.
    if again and client["live"] != source and (key == client["page"] or led_here(client, key)):
        return NONE if key == client["page"] else key
    return source if was_shown(source, client, pages) else NONE


@kernel
def doubt(row: Record, page: np.uint64, view: int, moment: int, drop: int, client: Record) -> None:
    """Remember a request that was dropped, in case that its page turns out to be open."""
    if row["drop"] == _PREFETCH or row["marks"] & DATA:
        # A page in the browser's history can be named without having been opened again.
        if _has_viewed(client, page):
            return
        view = NOWHERE
    note_doubt(client, page, row["url"], moment, view, drop)


@kernel
def confirm(
    row: Record, key: np.uint64, moment: int,
    client: Record, site: Record, pages: Records, out: Output,
) -> None:  # fmt: skip
    """A request shows that a page is open. If its own request was dropped, that was a click."""
    page = pages[find(pages, key)]
    if page["key"] != key:
        return
    place = place_of(client["in_doubt"], client["doubts"], key)
    asked_at = client["doubted_at"][max(place, 0)]
    if place != NOWHERE and key != client["page"]:
        if page["verdict"] == verdicts.FRAME:
            _note_named(page, site, since(moment, asked_at))
            _end_doubt(client, key)
            return
        drop, view = client["doubt_drops"][place], client["doubt_sources"][place]
        out.restored[drop] += 1
        # What was fetched ahead may have been opened from any page since.
        source = client["page"] if drop == _PREFETCH else NONE
        if view != NOWHERE and (drop != _PREFETCH or since(moment, asked_at) <= calls.MOMENT):
            source = client["viewed"][view]
        # And if so, it has most likely been opened just now.
        opened_at = moment if drop == _PREFETCH else asked_at
        click(row, page, source, client["doubt_urls"][place], opened_at, client, site, pages, out)
    view = place_of(client["viewed"], client["views"], key)
    if view != NOWHERE and not client["viewed_flags"][view] & _NAMED:
        age = since(moment, asked_at if place != NOWHERE else client["viewed_at"][view])
        _note_named(page, site, age)
        site["loading_views"] += client["viewed_flags"][view] & _SAMPLED and age <= 2 * calls.MOMENT
        client["viewed_flags"][view] |= _NAMED


@kernel
def _note_named(page: Record, site: Record, age: int) -> None:
    if page["is_api"] and not page["named"]:
        site["api_opened"] += 1
    page["named"] = min(page["named"] + 1, 1024)
    page["named_later"] = min(page["named_later"] + (age > 2 * calls.MOMENT), page["named"])
    # From here on its clicks are real, whatever else comes to ask for it.
    page["settled"] |= page["led"] >= 3 or page["named_later"] >= 3


@kernel
def _has_viewed(client: Record, page: np.uint64) -> bool:
    return place_of(client["viewed"], client["views"], page) != NOWHERE


@kernel
def was_shown(key: np.uint64, client: Record, pages: Records) -> bool:
    """Whether it is a page that this client or another has been counted on."""
    page = pages[find(pages, key)]
    if page["key"] != key:
        return _has_viewed(client, key)
    return bool(page["views"])


@kernel
def _end_doubt(client: Record, page: np.uint64) -> None:
    place = place_of(client["in_doubt"], client["doubts"], page)
    if place != NOWHERE:
        client["in_doubt"][place] = 0
