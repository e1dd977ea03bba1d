"""What the rest of navtropy needs to know of the users: a tally for each site, and a sample."""

import numpy as np

from navtropy.arrays import Floats, Ints, Records
from navtropy.native.kernels import kernel
from navtropy.sessions.packing import PackedUsers
from navtropy.sessions.users import UserTable

SAMPLED_USERS = 50_000
ENTROPY_BOUNDS = np.array([0, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, np.inf])

USERS, OPEN, MEASURED, ENTROPY_SUM, FIRST_BUCKET = range(5)
"""The columns of a tally of users, which has a row a site. Tallies of different users add up."""


def sample_users(users: UserTable, sites: int, most: int | None) -> tuple[PackedUsers, Ints]:
    """About `most` users of each site, and four times that in all, with each site's total.

    They are chosen by hash, so the sample changes little from one round to the next.
    """
    rows = np.flatnonzero(users.records["clicks"])
    site_of = users.records["site"][rows]
    totals = np.bincount(site_of, minlength=sites)
    if most is None:
        return users.pack(rows), totals
    each = most
    while each > 1 and np.minimum(totals, each).sum() > 4 * most:
        each = each * 3 // 4
    shares = each / np.maximum(totals, 1)
    return users.pack(rows[users.keys[rows] < shares[site_of] * 2.0**64]), totals


def tally_users(users: Records, sites: int, min_clicks: int) -> Floats:
    tally = np.zeros((sites, FIRST_BUCKET + len(ENTROPY_BOUNDS)))
    _tally(users, min_clicks, tally)
    return tally


@kernel
def _tally(users: Records, min_clicks: int, tally: Floats) -> None:
    for user in users:
        site = user["site"]
        tally[site, USERS] += user["clicks"] > 0
        tally[site, OPEN] += user["step"] > 0
        if user["clicks"] >= min_clicks:
            bits = max(user["cost"], 0.0) / user["transitions"]
            bucket = 0
            for bound in ENTROPY_BOUNDS:
                bucket += bits > bound + 1e-12
            tally[site, MEASURED] += 1
            tally[site, ENTROPY_SUM] += bits
            tally[site, FIRST_BUCKET + bucket] += 1
