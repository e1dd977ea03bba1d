"""What one stage sends to the next: rows, the pages that they name, and the sender's clock.

Page numbers are the sender's own, so a parcel carries the key and name of each one that it uses.
"""

import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
from kafka import TopicPartition

from navtropy.arrays import Ids, Records
from navtropy.counts.pages import PageTable
from navtropy.state.part import Part
from navtropy.workers.ledger import Record, pieces

_PAGE_FIELDS = ("page", "source", "target", "before")
_PLACE = struct.Struct("<II")  # Which piece of how many.


def parcel(rows: Records, pages: PageTable, until: int, **meta: Any) -> Part:
    """`until` promises that later parcels have no earlier rows, but for those that are late."""
    packed = page_list(pages, *(rows[field] for field in _page_fields(rows)))
    return Part(packed.arrays | {"rows": rows}, packed.meta | meta | {"until": until})


def page_list(pages: PageTable, *columns: Records) -> Part:
    used = np.zeros(len(pages), np.bool_)
    for column in columns:
        used[column] = True
    numbers = np.flatnonzero(used)
    names = [pages.name(page) for page in numbers.tolist()]
    return Part({"numbers": numbers, "keys": pages.keys[numbers]}, {"names": names})


def translation(listed: Part, own: Ids) -> Ids:
    """By the sender's number of a page, the receiver's; `own` has those in the list's order."""
    numbers = listed.arrays["numbers"]
    table = np.empty(numbers.max(initial=0) + 1, np.int32)
    table[numbers] = own
    return table


def renumber(rows: Records, sent_in: Part, pages: PageTable) -> None:
    table = translation(sent_in, pages.admit(sent_in.arrays["keys"], sent_in.meta["names"]))
    for field in _page_fields(rows):
        rows[field] = table.take(rows[field])


def records(to: TopicPartition, sender: str, part: Part) -> Iterator[Record]:
    cut = pieces(part.to_bytes())
    for number, piece in enumerate(cut):
        yield Record(to, sender.encode(), _PLACE.pack(number, len(cut)) + piece)


class Assembly:
    """Puts parcels together again. The pieces of different senders may be mixed."""

    def __init__(self) -> None:
        self._begun: dict[bytes, tuple[int, list[bytes]]] = {}

    @property
    def starts(self) -> list[int]:
        """The offsets of the parcels that are not yet whole."""
        return [start for start, _ in self._begun.values()]

    def add(self, record: Any) -> tuple[int, Part] | None:
        """The parcel that this record completes, with the offset at which it began."""
        number, count = _PLACE.unpack_from(record.value)
        if number == 0:
            self._begun[record.key] = record.offset, []
        elif record.key not in self._begun:  # Reading began amid a parcel that is done with.
            return None
        start, got = self._begun[record.key]
        got.append(record.value[_PLACE.size :])
        if len(got) < count:
            return None
        del self._begun[record.key]
        return start, Part.from_bytes(b"".join(got))


def _page_fields(rows: Records) -> list[str]:
    return [field for field in _PAGE_FIELDS if field in (rows.dtype.names or ())]
