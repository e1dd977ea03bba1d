"""Which records are page views, judged by all but their URL."""

import re

from navtropy.arrays import Mask, Records
from navtropy.clicks.agents import is_bot, spelled_out
from navtropy.clicks.drops import Drop
from navtropy.clicks.memo import Verdicts
from navtropy.config.input import InputSettings
from navtropy.formats import parser
from navtropy.formats.fields import FOLD, Field

_SHOWN = (b"200", b"304", b"")
_PREFETCH = re.compile(rb"(?i)prefetch|prerender|preview|^1$")


def are_requests(records: parser.ParsedLines) -> Mask:
    """Which come from an access log, where most are not page views. The rest are events."""
    return records[Field.METHOD].present | records[Field.STATUS].present


class ViewFilter:
    def __init__(self, settings: InputSettings) -> None:
        self._keep_bots = settings.keep_bots
        self._more_bots = [re.compile(pattern) for pattern in settings.ignore_agents]
        events = {b"", *(name.encode().translate(FOLD) for name in settings.page_events)}
        self.by_method = Verdicts(lambda text: Drop.METHOD * (text.upper() not in (b"GET", b"")))
        self.by_status = Verdicts(
            lambda text: Drop.STATUS * (text.removesuffix(b".0") not in _SHOWN)
        )
        self.by_purpose = Verdicts(lambda text: Drop.PREFETCH * bool(_PREFETCH.search(text)))
        self.by_event = Verdicts(
            lambda text: Drop.OTHER_EVENT * (text.strip().translate(FOLD) not in events)
        )
        self.by_agent = Verdicts(self._judge_agent)

    def _judge_agent(self, text: bytes) -> Drop:
        agent = spelled_out(text)
        ignored = any(pattern.search(agent) for pattern in self._more_bots)
        return Drop.BOT if ignored or (not self._keep_bots and is_bot(agent)) else Drop.NONE

    def verdicts(self, records: parser.ParsedLines, requests: Mask) -> list[Records]:
        """Columns of drops, in the order in which they apply."""
        judges = (
            (Field.METHOD, self.by_method, requests),
            (Field.STATUS, self.by_status, requests),
            (Field.PURPOSE, self.by_purpose, requests),
            (Field.EVENT, self.by_event, ~requests),
        )
        return [judge(records[field]) * rows for field, judge, rows in judges if records.has(field)]
