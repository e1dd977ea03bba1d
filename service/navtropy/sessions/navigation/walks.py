"""A client's clicks as one walk: the page that each came from, and the returns between them."""

import numpy as np

from navtropy.arrays import Record, Records
from navtropy.clicks.drops import Drop
from navtropy.clicks.marks import RETURN
from navtropy.native.kernels import kernel
from navtropy.sessions.navigation import calls
from navtropy.sessions.navigation.clients import NOWHERE, note_doubt, note_view, place_of, since
from navtropy.sessions.navigation.facts import find
from navtropy.sessions.navigation.output import Output, add_click

NONE = np.uint64(0)
_NAMED, _LINKED = 1, 2  # The flags of a client's view.
_RECENT = 10_000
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
    if not is_in_session(client, row["time"], out):
        client["started"] = row["time"]
    elif source and source != client["page"]:
        # A reload repeats the Referer of the first load, and so does Back if nothing is cached.
        if key == client["page_before"] == client["source"] and (
            source == client["source_before"] and url == client["url_before"] and row["status"]
        ):
            back_to = key
        elif key != client["page"] or source != client["source"] or url != client["url"]:
            back_to = source if was_shown(source, client, pages) else NONE
    elif not source and row["status"] and key == client["source"] != client["page"]:
        back_to = key  # A link would have had a Referer, as the last one did.
    if back_to:
        add_click(out, row, back_to, RETURN)
    add_click(out, row, key, 0)["segment"] = client["segment"]

    if source and source != key:
        calls.note_link(client, pages, source, key)
        left = pages[find(pages, source)]
        left["led"] += left["key"] == source
    if key != client["page"] or url != client["url"]:
        client["page_before"], client["source_before"] = client["page"], client["source"]
        client["url_before"] = client["url"]
    client["page"], client["source"], client["url"] = key, source, url
    client["clicks"], client["last_click"] = client["clicks"] + 1, row["time"]
    page["views"] = site["has_clicks"] = 1
    note_view(client, key, moment, _LINKED if source else 0)
    if source:
        if site["linked_views"] >= 1024:
            site["linked_views"] //= 2
            site["loading_views"] //= 2
        site["linked_views"] += 1
    if client["doubts"]:
        _end_doubt(client, key)
    return bool(back_to and back_to == source)


@kernel
def doubt(
    client: Record, page: np.uint64, source: np.uint64, url: int, moment: int, drop: int
) -> None:
    """Remember a request that was dropped, in case that its page turns out to be open."""
    # A page in the browser's history can be named without having been opened again.
    if drop == _PREFETCH and not source and _has_viewed(client, page):
        return
    note_doubt(client, page, drop)
    client["doubted"], client["doubted_source"] = page, source
    client["doubted_at"], client["doubted_url"] = moment, url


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
    age = since(moment, client["doubted_at"])
    if place != NOWHERE and key != client["page"]:
        if page["verdict"] == calls.FRAME:
            _note_named(page, site, age)
            _end_doubt(client, key)
            return
        out.restored[client["doubt_drops"][place]] += 1
        # What was fetched ahead long ago may have been opened from any page since.
        source = client["doubted_source"] if age <= _RECENT or key == client["doubted"] else NONE
        url = client["doubted_url"] if key == client["doubted"] else 0
        asked_at = client["doubted_at"] if age <= _RECENT and row["drop"] else moment
        source = source if source or not client["clicks"] else client["page"]
        click(row, page, source, url, asked_at, client, site, pages, out)
        client["viewed_flags"][place_of(client["viewed"], client["views"], key)] |= _NAMED
        _note_named(page, site, age)
        site["loading_views"] += source and age <= 2 * calls.MOMENT
        return
    view = place_of(client["viewed"], client["views"], key)
    if view != NOWHERE and not client["viewed_flags"][view] & _NAMED:
        age = since(moment, client["viewed_at"][view])
        _note_named(page, site, age)
        site["loading_views"] += client["viewed_flags"][view] & _LINKED and age <= 2 * calls.MOMENT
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
