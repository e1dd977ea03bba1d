"""Why a record is not a click."""

from enum import IntEnum


class Drop(IntEnum):
    NONE = 0
    MALFORMED = 1
    BAD_TIME = 2
    FUTURE_TIME = 3
    NO_PAGE = 4
    BAD_URL = 5
    NO_USER = 6
    BAD_SITE = 7
    METHOD = 8
    STATUS = 9
    OTHER_EVENT = 10
    PREFETCH = 11
    ASSET = 12
    FEED = 13
    BEACON = 14
    HEALTH_CHECK = 15
    IGNORED = 16
    BOT = 17
    AMBIGUOUS_TIME = 18
    OTHER_OUTPUT = 19
    SUBREQUEST = 20
    DUPLICATE = 21
    SCRIPT_CALL = 30
    FRAME = 31
    SCANNER = 32
    FLOOD = 33
    MONITOR = 34
    FEED_READER = 35
    CRAWLER = 36
    SCRAPER = 37

    @property
    def reason(self) -> str:
        return self.name.lower()


FAULTS = frozenset(
    drop.reason
    for drop in Drop
    if Drop.MALFORMED <= drop <= Drop.BAD_SITE or drop == Drop.AMBIGUOUS_TIME
)
"""The record could not be used, as against being understood and not a page view."""

MEANINGS = {
    Drop.MALFORMED: "the line fits no known format, or is torn",
    Drop.BAD_TIME: "the time is missing or cannot be read",
    Drop.FUTURE_TIME: "the time is more than five years ahead",
    Drop.AMBIGUOUS_TIME: (
        "the time may be a date such as 20270102 or a spreadsheet's count of days:"
        " write it as yyyy-mm-dd hh:mm:ss, or set input.time_format"
    ),
    Drop.OTHER_OUTPUT: "a container's or shipper's line that is no request (see input.log_format)",
    Drop.SUBREQUEST: "the CDN made the request itself, as a Cloudflare Worker does",
    Drop.DUPLICATE: "an event with this id has been counted",
    Drop.NO_PAGE: "the record names no page",
    Drop.BAD_URL: "the URL is invalid or too long",
    Drop.NO_USER: "the record has no user and no address",
    Drop.BAD_SITE: "the host or site name is invalid or too long",
    Drop.METHOD: "the method is not GET",
    Drop.STATUS: "the status is not 200 or 304",
    Drop.OTHER_EVENT: "the event type is not in input.page_events",
    Drop.PREFETCH: "the browser fetched it ahead of any click",
    Drop.ASSET: "an image, script, style, font, download or data file (see input.keep_paths)",
    Drop.FEED: "an RSS or Atom feed (see input.keep_paths)",
    Drop.BEACON: "an analytics or background call (see input.keep_paths)",
    Drop.HEALTH_CHECK: "a health or metrics probe (see input.keep_paths)",
    Drop.IGNORED: "the path is in input.ignore_paths",
    Drop.BOT: "the agent is a bot, curl or an HTTP library (see input.keep_bots)",
    Drop.SCRIPT_CALL: "a page's script asked for it (see input.keep_paths)",
    Drop.FRAME: "a frame inside a page (see input.keep_paths)",
    Drop.SCANNER: "most of the client's requests are refused (see input.keep_bots)",
    Drop.FLOOD: "the client keeps up a rate that no person does (see input.keep_bots)",
    Drop.MONITOR: "the client asks for one URL on an even beat (see input.keep_bots)",
    Drop.FEED_READER: "the client polls a feed, and loads no page's assets (see input.keep_bots)",
    Drop.CRAWLER: "the client's long walk is unlike a person's in two ways (see input.keep_bots)",
    Drop.SCRAPER: (
        "the client loaded nothing of the page, like nearly all with its agent or its way in"
        " (see input.keep_bots)"
    ),
}


def explained(reason: str) -> str:
    """A reason, with its meaning if it has one. The sources have reasons of their own."""
    drop = Drop.__members__.get(reason.upper())
    return f"{reason} ({MEANINGS[drop]})" if drop else reason
