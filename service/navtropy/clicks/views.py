"""Which records are page views, judged by all but their URL."""

import re

import numpy as np
import xxhash

from navtropy.arrays import Ints, Mask, Records
from navtropy.clicks.agents import is_bot, spelled_out
from navtropy.clicks.devices import client_of
from navtropy.clicks.drops import Drop
from navtropy.clicks.marks import METHODS
from navtropy.clicks.memo import Verdicts
from navtropy.config.input import InputSettings
from navtropy.formats import parser
from navtropy.formats.fields import FOLD, Field

BODILESS = len(METHODS)
"""In place of a method that shows nothing of a visit."""
NO_STATUS = 1

_DECIMAL = re.compile(rb"(?i)\d+(\.\d+)?(e\+?\d+)?")
_PREFETCH = re.compile(rb"(?i)prefetch|prerender|preview|^1$")


def are_requests(records: parser.ParsedLines) -> Mask:
    """Which come from an access log, where most are not page views. The rest are events."""
    return records[Field.METHOD].present | records[Field.STATUS].present


def _whole(text: bytes) -> bytes:
    """A data frame may write 200 as `200.0` or `2e+02`."""
    return b"%g" % float(text) if _DECIMAL.fullmatch(text) else text


def _method(text: bytes) -> int:
    name = text.upper().decode("latin-1") or "GET"
    if name in ("HEAD", "OPTIONS"):
        return BODILESS
    return METHODS.index(name if name in METHODS else "other")


def _status(text: bytes) -> int:
    number = _whole(text) or b"200"
    return int(number) if re.fullmatch(rb"[2-5]\d\d", number) else NO_STATUS


class ViewFilter:
    def __init__(self, settings: InputSettings) -> None:
        self._keep_bots = settings.keep_bots
        self._more_bots = [re.compile(pattern) for pattern in settings.ignore_agents]
        events = {b"", *(name.encode().translate(FOLD) for name in settings.page_events)}
        self._methods, self._statuses = Verdicts(_method), Verdicts(_status, np.uint16)
        self._by_purpose = Verdicts(lambda text: Drop.PREFETCH * bool(_PREFETCH.search(text)))
        self._by_event = Verdicts(
            lambda text: Drop.OTHER_EVENT * (_whole(text).strip().translate(FOLD) not in events)
        )
        self._agents = Verdicts(self._judge_agent, np.uint32)

    def methods(self, records: parser.ParsedLines) -> Records:
        if records.has(Field.METHOD):
            return self._methods(records[Field.METHOD])
        return np.zeros(len(records), np.uint8)

    def statuses(self, records: parser.ParsedLines, requests: Mask) -> Records:
        """0 for an event."""
        if records.has(Field.STATUS):
            return np.asarray(self._statuses(records[Field.STATUS]) * requests)
        return requests * np.uint16(200)

    def verdicts(
        self, records: parser.ParsedLines, methods: Records, statuses: Records
    ) -> list[Records]:
        """Columns of drops, in the order in which they apply."""
        requests, verdicts = statuses > 0, []
        if requests.any():
            shown = (statuses == 200) | (statuses == 304) | ~requests
            verdicts += [(methods > 0) * np.uint8(Drop.METHOD), ~shown * np.uint8(Drop.STATUS)]
        if records.has(Field.PURPOSE):
            verdicts.append(self._by_purpose(records[Field.PURPOSE]) * requests)
        if records.has(Field.EVENT):
            verdicts.append(self._by_event(records[Field.EVENT]) * ~requests)
        return verdicts

    def agents(self, records: parser.ParsedLines, rows: Ints) -> Records:
        """A hash of each row's agent, whose lowest byte is `client_of` it, or 0 for a bot's."""
        if records.has(Field.AGENT):
            return self._agents(records[Field.AGENT][rows])
        return np.full(len(rows), self._judge_agent(b""), np.uint32)

    def _judge_agent(self, text: bytes) -> int:
        agent = spelled_out(text)
        ignored = any(pattern.search(agent) for pattern in self._more_bots)
        if ignored or (not self._keep_bots and is_bot(agent)):
            return 0
        return xxhash.xxh32_intdigest(text) & ~0xFF | 0x100 | client_of(agent)
