"""The segment code of each click, worked out once for each distinct value."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from navtropy.arrays import Ints, Keys, Records
from navtropy.clicks import segments
from navtropy.clicks.agents import spelled_out
from navtropy.clicks.arrivals import ArrivalFinder
from navtropy.clicks.candidates import Candidates
from navtropy.clicks.devices import client_of
from navtropy.clicks.masking import masked
from navtropy.clicks.memo import SECRET, Memo, Verdicts
from navtropy.clicks.urls import printable
from navtropy.config.input import InputSettings
from navtropy.formats.fields import SEGMENT_FIELDS, Field
from navtropy.formats.parser import ParsedLines
from navtropy.native.hashing import keyed_hashes
from navtropy.native.texts import Texts

_LONGEST_VALUE = 48
_HASH = re.compile(r"(?i)([0-9a-f]{8})(?:[0-9a-f]{8,}|(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")
_DEVICE, _BROWSER = np.uint8(0x0F), np.uint8(0xF0)


class SegmentFinder:
    def __init__(self, settings: InputSettings) -> None:
        self._clients = Verdicts(lambda text: client_of(spelled_out(text)))
        self._arrivals = ArrivalFinder()
        self._fields = [_NamedField(label) for label in settings.segment_fields()]

    def find(
        self, records: ParsedLines, found: Candidates, clients: Records, by_referrer: Records
    ) -> tuple[Keys, dict[int, str]]:
        """These records' codes, and the names of their fields' segments by id.

        `clients` is what each one's agent says, and `by_referrer` what its referrer does.
        """
        rows, requests = found.rows, found.requests
        arrivals = self._arrivals.find(found.queries, by_referrer)
        # An event without a referrer may only have left it out.
        arrivals[(arrivals == 0) & requests] = segments.Arrival.DIRECT
        codes = arrivals.astype(np.uint64) << np.uint64(segments.ARRIVAL_SHIFT)
        codes |= self._find_clients(records, rows, clients)
        names: dict[int, str] = {}
        for n, (named, field) in enumerate(zip(self._fields, SEGMENT_FIELDS, strict=False)):
            if records.has(field):
                parts = named.find(records[field][rows], names)
                codes |= parts << np.uint64(segments.field_shift(n))
        return codes, names

    def _find_clients(self, records: ParsedLines, rows: Ints, by_agent: Records) -> Records:
        """The agent is believed first, since it says `iPhone` where a field may say `mobile`."""
        clients = by_agent.astype(np.uint8)
        for field in (Field.BROWSER, Field.DEVICE):
            if records.has(field):
                unknown = _DEVICE * (clients & _DEVICE == 0) | _BROWSER * (clients & _BROWSER == 0)
                clients |= self._clients(records[field][rows]) & unknown
        return clients


class _NamedField:
    def __init__(self, label: str) -> None:
        self._label, self._memo = label, Memo(np.uint64, object)

    def find(self, values: Texts, names: dict[int, str]) -> Keys:
        def answer(rows: Ints) -> list[Sequence[Any]]:
            found = [segment_name(self._label, raw) for raw in values[rows].tolist()]
            return [[segments.field_part(name) if name else 0 for name in found], found]

        places, entries, (parts, texts) = self._memo.get(keyed_hashes(SECRET, values), answer)
        pairs = zip(parts[entries].tolist(), texts[entries], strict=True)
        names |= {segments.field_id(part): name for part, name in pairs if part}
        return np.asarray(parts.take(entries).take(places))


def segment_name(label: str, raw: bytes) -> str:
    """Empty for a value that may be personal. A commit's hash is shortened, as git does."""
    value = _HASH.sub(r"\1", printable(raw[: 4 * _LONGEST_VALUE]).strip())
    if not value or masked(value, ("email", "token")) != value:
        return ""
    # A release such as 10.2.0.14 or 20260105.1432 only looks like an address or a phone number.
    if label != "release" and masked(value, ("address", "number")) != value:
        return ""
    return f"{label} {value[:_LONGEST_VALUE]}"
