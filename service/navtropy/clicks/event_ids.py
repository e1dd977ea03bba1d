"""The id under which an event may be delivered again."""

import numpy as np

from navtropy.arrays import Keys, Records
from navtropy.clicks.marks import HAS_ID
from navtropy.native.hashing import keyed_hashes
from navtropy.native.texts import Texts

_LONGEST_COUNTER = 6


def mark_ids(clicks: Records, ids: Texts, pages: Keys, key: bytes) -> None:
    """One id is one event only for one user and page: trackers' ids do collide.

    A small number may be the code of a kind of event, so it is an id only together with the time.
    """
    rows = np.flatnonzero(ids.present & (clicks["status"] == 0) & (clicks["drop"] == 0))
    ids, first = ids[rows], ids[rows].byte(0)
    is_small = (
        (ids.ends - ids.starts <= _LONGEST_COUNTER) & (first >= ord("0")) & (first <= ord("9"))
    )
    times = (clicks["time"][rows] * is_small).astype(np.uint64)
    clicks["agent_or_id"][rows] = keyed_hashes(key, ids, pages[rows] ^ times)
    clicks["marks"][rows] |= HAS_ID
