"""The requests that are no clicks but are passed on, because they show what a client is doing."""

import numpy as np

from navtropy.arrays import Ints, Keys, Mask, Records
from navtropy.clicks.batch import CLICK
from navtropy.clicks.candidates import Candidates
from navtropy.clicks.drops import Drop
from navtropy.clicks.marks import ASIDE, SAME_USER
from navtropy.formats.fields import Field
from navtropy.formats.parser import ParsedLines
from navtropy.native.hashing import keyed_hashes

_KEY = bytes(16)  # For hashes of nothing personal, which must be the same in every run.
NO_RECORD = 255
"""The `drop` of a row that stands for no record."""


def _among(*drops: Drop) -> Mask:
    return np.isin(np.arange(256), drops)


STILL_READ = _among(Drop.NONE, Drop.METHOD, Drop.STATUS, Drop.PREFETCH)
"""The drops after which a record's page and user are still worked out."""
LOADED_BY_PAGES = _among(Drop.ASSET, Drop.BEACON, Drop.FEED)
_MAY_BE_PAGES = _among(Drop.NONE, Drop.SCRIPT_CALL, Drop.FRAME)
_SAME_REQUEST = (
    Field.REFERRER, Field.ADDRESS, Field.AGENT, Field.FORWARDED, Field.COOKIES, Field.CHOSEN_USER
)  # fmt: skip


def are_telling(records: ParsedLines, found: Candidates, drops: Records) -> Mask:
    """Which are clicks or evidence, given each record's drop by method, status and purpose."""
    wanted: Mask = _MAY_BE_PAGES.take(found.kinds)
    if wanted.all():
        return wanted
    rows = found.rows
    loaded = LOADED_BY_PAGES.take(found.kinds) & (found.statuses < 400)
    loaded &= drops[rows] != Drop.PREFETCH
    loaded &= (found.marks & ASIDE == 0) | records[Field.REFERRER].present[rows]
    # A page's assets mostly come in a row, and one of them says as much as all.
    again = loaded[1:] & loaded[:-1]
    for column in (records.times[rows], found.kinds, found.marks, found.sites.places):
        again &= column[1:] == column[:-1]
    for field in _SAME_REQUEST:
        if records.has(field) and again.any():
            again &= records[field][rows].repeats()[1:]
    loaded[1:] &= ~again
    wanted |= loaded
    return wanted


def in_full(records: ParsedLines, found: Candidates, drops: Records) -> Records:
    """As `CLICK` records, but for their users, agents, segments and referrers."""
    rows = np.zeros(len(found), CLICK)
    rows["time"], rows["page"] = records.times[found.rows], found.pages.places
    rows["status"], rows["method"], rows["marks"] = found.statuses, found.methods, found.marks
    # An asset is one whatever its method and status.
    rows["drop"] = np.where(LOADED_BY_PAGES.take(found.kinds), found.kinds, drops[found.rows])
    rows["site"], urls = found.sites.hashes(_KEY), keyed_hashes(_KEY, found.paths) & 0xFF
    # The low byte is for the path, and the high one is 0 unless there is a query.
    if len(asking := np.flatnonzero(found.queries.present)):
        urls[asking] |= keyed_hashes(_KEY, found.queries[asking]) % 0xFF + 1 << 8
    rows["url"] = urls
    return rows


def with_cookie_rows(rows: Records, places: Ints, earlier_users: Keys) -> Records:
    """With a row before each of these, which says what its user was called without a cookie."""
    if not len(places):
        return rows
    joins = rows.take(places)
    joins["referrer"], joins["marks"], joins["drop"] = earlier_users, SAME_USER, NO_RECORD
    return np.insert(rows, places, joins)
