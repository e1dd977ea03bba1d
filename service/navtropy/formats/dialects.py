"""Rules for the keys and columns whose meaning depends on what else a record holds."""

import re
from collections.abc import Sequence

import numpy as np

from navtropy.arrays import Ids, Mask
from navtropy.formats.fields import FOLD, Field
from navtropy.formats.spans import Kind, Spans
from navtropy.formats.vocabulary import Vocabulary
from navtropy.native.kernels import kernel
from navtropy.native.texts import COLON, SLASH, Bytes, Texts, seek, wide

PAGE_FIELDS = {Field.PAGE, Field.REQUEST, Field.FULL_URL, Field.PROPERTIES}
"""Those from which a page can come."""

_PERCENT, _TWO, _FIVE, _DOLLAR, _ZERO, _NINE = b"%25$09"
_MAY_BE_THE_PAGE = re.compile(r"(?i)page|url|uri|path|screen|link|href|route|request")
# By the columns that show whose table it is: the names under which other columns are read.
_TABLE_RENAMES = {
    # Umami fills in `distinct_id` only from the login on.
    frozenset({"website_id", "session_id", "url_path"}): {"hostname": "host", "distinct_id": ""},
    # Segment's tables, and its `screens`.
    frozenset({"anonymous_id", "received_at", "id"}): {"id": "event_id"},
    frozenset({"anonymous_id", "name"}): {"name": "page_name"},
}


def columns_as_read(columns: Sequence[str], vocabulary: Vocabulary) -> list[str]:
    """The name under which each column of a table is read, or an empty one if it is not used."""
    names = [name.strip().removeprefix("*.") for name in columns]  # PostHog writes `*.event`.
    folded = [name.encode().translate(FOLD).decode() for name in names]
    for marks, renames in _TABLE_RENAMES.items():
        if marks <= set(folded):
            names = [
                name if vocabulary.is_configured(name) else renames.get(key, name)
                for key, name in zip(folded, names, strict=True)
            ]
    meanings = [vocabulary.get(name) for name in names]
    fields = vocabulary.fields(names)
    events = [meaning for meaning in meanings if meaning and meaning.field == Field.EVENT]
    if events and not fields & PAGE_FIELDS and not any(map(_MAY_BE_THE_PAGE.search, names)):
        # With no page in the table, its events are the steps. `event_name` says more than `type`.
        names = [
            "page_name" if meaning == max(events) else "" if meaning in events else name
            for name, meaning in zip(names, meanings, strict=True)
        ]
    return [name if vocabulary.get(name) else "" for name in names]


def resolve(spans: Spans) -> None:
    """Fill in the usual fields from those that only some formats have."""
    if spans.has(Field.FULL_URL):
        _split_full_urls(spans)
    if spans.has(Field.METHOD):
        _resolve_requests(spans, spans[Field.METHOD].present)
    if spans.has(Field.EVENT):
        typed = spans[Field.EVENT].present
        spans.fill(Field.PAGE, Field.SCREEN, typed)
        spans.fill(Field.EVENT_ID, Field.TRACKER_ID, typed, overwrite=True)
        if spans.has(Field.UUID):  # PostHog's own events begin with a dollar sign.
            spans.fill(Field.EVENT_ID, Field.UUID, spans[Field.EVENT].byte(0) == _DOLLAR)
    if spans.has(Field.REFERRER_HOST):
        _forget_foreign_paths(spans)
    if spans.has(Field.EDGE):
        for field in (Field.PAGE, Field.QUERY, Field.REFERRER):
            texts = spans[field]
            _decode_percent_signs(texts.data, texts.starts, texts.ends, spans[Field.EDGE].present)


def _resolve_requests(spans: Spans, requests: Mask) -> None:
    spans.fill(Field.STATUS, Field.CODE, requests)
    spans.fill(Field.ADDRESS, Field.CLIENT, requests)
    if not spans.has(Field.HOST) or not (unknown := requests & ~spans[Field.ADDRESS].present).any():
        return
    # Apache calls the client `host`, and so do the parsers of Fluent Bit, Fluentd and Vector.
    hosts = spans[Field.HOST]
    first, last = hosts.byte(0), hosts.data.take(hosts.ends - 1)
    numeric = (first >= _ZERO) & (first <= _NINE) & (last >= _ZERO) & (last <= _NINE)
    after_colon = hosts.after(hosts.until(b":"), 1)
    numeric |= after_colon.until(b":").ends < hosts.ends
    named = spans[Field.USER].present | spans[Field.CHOSEN_USER].present
    parsed = spans[Field.CODE].present | (numeric & (~named | spans[Field.MESSAGE].present))
    clients = unknown & parsed & ~spans[Field.FORWARDED].present & (spans.kinds == Kind.JSON.value)
    spans.fill(Field.ADDRESS, Field.HOST, clients)
    spans.clear(Field.HOST, clients)


def _split_full_urls(spans: Spans) -> None:
    urls = spans[Field.FULL_URL]
    spans.fill(Field.PAGE, Field.FULL_URL, urls.present)
    rest = urls.after(urls.until(b":/?#"), 0)
    absolute = (rest.byte(0) == COLON) & (rest.byte(1) == SLASH) & (rest.byte(2) == SLASH)
    hosts = Texts(urls.data, np.minimum(rest.starts + 3, rest.ends), rest.ends).until(b"/?#")
    spans.put(Field.HOST, hosts, absolute & ~spans[Field.HOST].present)


def _forget_foreign_paths(spans: Spans) -> None:
    """Umami logs a referrer's path apart from its host, and another site's `/` is not ours."""
    theirs, ours = spans[Field.REFERRER_HOST], spans[Field.HOST]
    rows = np.flatnonzero(theirs.present & (spans[Field.REFERRER].byte(0) == SLASH))
    foreign = np.zeros(len(ours), np.bool_)
    foreign[rows] = [
        a.removeprefix(b"www.") != b.removeprefix(b"www.")
        for a, b in zip(theirs[rows].tolist(), ours[rows].tolist(), strict=True)
    ]
    spans.clear(Field.REFERRER, foreign)


@kernel
def _decode_percent_signs(data: Bytes, starts: Ids, ends: Ids, chosen: Mask) -> None:
    """CloudFront encodes a URL a second time, so that `%C3` becomes `%25C3`."""
    for row in range(len(starts)):
        end = wide(ends[row])
        to = at = seek(data, wide(starts[row]), end, (_PERCENT,)) if chosen[row] else end
        while at < end:
            data[to] = data[at]
            again = at + 2 < end and data[at + 1] == _TWO and data[at + 2] == _FIVE
            to, at = to + 1, at + (3 if again and data[to] == _PERCENT else 1)
        ends[row] = to
