"""Whether a Referer names one of the site's own pages.

A combined log does not say what its host is, so a host is the site's once Referers with it name
pages that the same client has just been on. A site may also tell browsers to send its origin
alone, which looks like the front page and must not be taken for it.
"""

import numpy as np

from navtropy.arrays import Record
from navtropy.clicks.drops import Drop
from navtropy.clicks.marks import BARE, FROM_SCRIPT, OWN_HOST
from navtropy.native.kernels import kernel
from navtropy.sessions.navigation import output, walks
from navtropy.sessions.navigation.clients import NOWHERE, place_of, since
from navtropy.sessions.navigation.facts import Facts, claim, find
from navtropy.sessions.navigation.output import Output, add_note
from navtropy.sessions.navigation.walks import NONE

FOREIGN, LIKELY, OWN = range(3)
"""A host's `standing`. A site's `has_host` is the best standing that it has given."""

BARE_RUN = 12
"""So many bare Referers, from clients that were on another page, and it is the site's policy."""
_AFTER_PATHS = 20 * BARE_RUN  # For a site that has been seen to send paths.
_ASSET = int(Drop.ASSET)


@kernel
def source_of(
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
    if not _is_own(row, client, site, host):
        return NONE, False
    if not row["status"] and _is_stale(
        row, repeated, client, site, facts.pages[find(facts.pages, client["page"])]
    ):
        return row["referrer"] if row["referrer"] == client["page"] else NONE, False

    unsure = not host["has_paths"] and not sends_origin_only(host)
    _note_policy(row, client, host, moment)
    origin_only = sends_origin_only(host)
    if unsure and (origin_only or host["has_paths"]):
        add_note(out, output.ORIGIN_ONLY if origin_only else output.PATHS_SEEN, at, NONE, 0)
    site["sends_paths"] = host["has_paths"] and not origin_only
    if origin_only:
        return NONE, False
    return row["referrer"], unsure and row["marks"] & BARE != 0


@kernel
def _is_own(row: Record, client: Record, site: Record, host: Record) -> bool:
    """Learn from a row's Referer, and say whether its host is the site's."""
    page = row["referrer"]
    matches = place_of(client["viewed"], client["views"], page) != NOWHERE
    matches |= page == client["landing"]
    if row["marks"] & OWN_HOST:
        host["standing"] = OWN
    elif host["standing"] != OWN:
        # Every site has a front page, so a bare Referer that matches proves little.
        if matches and (row["drop"] == _ASSET or not row["marks"] & BARE):
            host["matches"] += 1
            if 10 * host["matches"] > host["entries"]:
                host["standing"] = OWN
        elif matches and not host["entries"] and not site["has_host"]:
            host["standing"] = LIKELY
        elif not client["views"] and not row["drop"]:
            host["entries"] = min(host["entries"] + 1, 100)
    site["has_host"] = max(site["has_host"], host["standing"])
    return bool(host["standing"] and host["standing"] == site["has_host"])


@kernel
def sends_origin_only(host: Record) -> bool:
    return bool(host["bare_run"] >= (_AFTER_PATHS if host["has_paths"] else BARE_RUN))


@kernel
def _note_policy(row: Record, client: Record, host: Record, moment: int) -> None:
    if not row["marks"] & BARE:
        host["has_paths"], host["bare_run"] = 1, 0
    elif client["views"] and row["referrer"] != client["page"] and not row["marks"] & FROM_SCRIPT:
        front = place_of(client["viewed"], client["views"], row["referrer"])
        # Nobody goes back to a page that they have not been on, and assets do not go back.
        if front == NOWHERE or (row["drop"] and since(moment, client["viewed_at"][front]) > 5000):
            host["bare_run"] = max(host["bare_run"], BARE_RUN)
        host["bare_run"] = min(host["bare_run"] + (not row["drop"]), _AFTER_PATHS)


@kernel
def _is_stale(row: Record, repeated: bool, client: Record, site: Record, page: Record) -> bool:
    """Whether an event repeats the referrer of a single-page app's first load.

    `page` is the one that the client is on. Going back and following another link looks the same,
    so a repeat is believed until it proves to be the rule.
    """
    if client["first_referrer"] == np.uint32(row["referrer"]) ^ row["origin"]:
        return True
    repeats = repeated and row["referrer"] != client["page"]
    site["event_repeats"] += repeats
    site["event_links"] += row["referrer"] == client["page"]
    if site["event_repeats"] + site["event_links"] > 1024:
        site["event_repeats"] //= 2
        site["event_links"] //= 2
    if not repeats or page["named"]:
        return False
    page["stayed"] += 1
    return bool(page["stayed"] > 8 or site["event_repeats"] > site["event_links"] + 8)
