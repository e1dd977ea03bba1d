"""A row, with what its Referer and its client's history say of it."""

from typing import NamedTuple

import numpy as np

from navtropy.arrays import Record

LONG_AGO = 1 << 30


class Request(NamedTuple):
    row: Record
    at: int
    """Its place in the batch."""
    moment: int
    """Its time in milliseconds."""
    page: np.uint64
    source: np.uint64
    """The page of the site that its Referer names, or 0."""
    place: int
    """The place of that page among the client's views, or `NOWHERE`."""
    age: int
    """How long ago the client loaded that page, or `LONG_AGO`."""
