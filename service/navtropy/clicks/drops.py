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

    @property
    def reason(self) -> str:
        return self.name.lower()


FAULTS = frozenset(drop.reason for drop in Drop if Drop.MALFORMED <= drop <= Drop.BAD_SITE)
"""The record could not be used, as against being understood and not a page view."""

MEANINGS = {
    Drop.MALFORMED: "the line fits no known format, or is torn",
    Drop.BAD_TIME: "the time is missing or cannot be read",
    Drop.FUTURE_TIME: "the time is more than five years ahead",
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
}
