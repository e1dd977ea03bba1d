"""A batch as Kafka records. An envelope is a `Part` with rows, their pages and the sender's clock.

Page numbers are the sender's own, so an envelope has the key and name of each one that it uses.
"""

import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
from kafka import TopicPartition

from navtropy.arrays import Ids, Records
from navtropy.clicks.dictionary import PageDictionary
from navtropy.counts.pages import PageTable
from navtropy.runtime.store.format import dump_message, load_message
from navtropy.runtime.transport.topics import OutputRecord, pieces
from navtropy.state.part import Part

Numbering = PageTable | PageDictionary

_PAGE_FIELDS = ("page", "source", "target", "before")
_PLACE = struct.Struct("<II")  # Which piece of how many.


def pack(rows: Records, pages: Numbering, until: int, **meta: Any) -> Part:
    """`until` promises that later envelopes have no earlier rows, except for late ones."""
    listed = page_list(pages, *(rows[field] for field in _page_fields(rows)))
    return Part(listed.arrays | {"rows": rows}, listed.meta | meta | {"until": until})


def page_list(pages: Numbering, *columns: Records) -> Part:
    used = np.zeros(len(pages), np.bool_)
    for column in columns:
        used[column] = True
    numbers = np.flatnonzero(used)
    names = [pages.name(page) for page in numbers.tolist()]
    return Part({"numbers": numbers, "keys": pages.keys[numbers]}, {"names": names})


def translation(listed: Part, own: Ids) -> Ids:
    """Maps the sender's page numbers to `own`, which has the receiver's in the list's order."""
    numbers = listed.arrays["numbers"]
    table = np.empty(numbers.max(initial=0) + 1, np.int32)
    table[numbers] = own
    return table


def renumbered(rows: Records, envelope: Part, pages: Numbering) -> Records:
    """Gives some of an envelope's rows the receiver's page numbers, in place."""
    table = translation(envelope, pages.admit(envelope.arrays["keys"], envelope.meta["names"]))
    for field in _page_fields(rows):
        rows[field] = table.take(rows[field])
    return rows


def records(to: TopicPartition, sender: str, part: Part) -> Iterator[OutputRecord]:
    cut = pieces(memoryview(dump_message(part)))
    for number, piece in enumerate(cut):
        yield OutputRecord(to, sender.encode(), _PLACE.pack(number, len(cut)) + piece)


class Assembly:
    """Joins the pieces of envelopes again. Those of different senders may be mixed."""

    def __init__(self) -> None:
        self._begun: dict[bytes, tuple[int, list[memoryview]]] = {}

    @property
    def starts(self) -> list[int]:
        """The offsets of the envelopes that are not yet whole."""
        return [start for start, _ in self._begun.values()]

    def add(self, record: Any) -> tuple[int, Part] | None:
        """The envelope that this record completes, with the offset at which it began."""
        number, count = _PLACE.unpack_from(record.value)
        if number == 0:
            self._begun[record.key] = record.offset, []
        elif record.key not in self._begun:  # The rest of an envelope that is already counted.
            return None
        start, got = self._begun[record.key]
        got.append(memoryview(record.value)[_PLACE.size :])
        if len(got) < count:
            return None
        del self._begun[record.key]
        return start, load_message(b"".join(got))


def _page_fields(rows: Records) -> list[str]:
    return [field for field in _PAGE_FIELDS if field in (rows.dtype.names or ())]
