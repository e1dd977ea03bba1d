"""What following some rows yields."""

from collections.abc import Callable
from typing import NamedTuple

from navtropy.arrays import Keys, Records
from navtropy.clicks.batch import PageName
from navtropy.clicks.drops import Drop


class NotAPage(NamedTuple):
    page: int
    """Its key."""
    drop: Drop


class Robot(NamedTuple):
    user: int
    clicks: int
    """How many of its requests have been counted."""
    drop: Drop


class WrongReturns(NamedTuple):
    """The site sends its origin alone, and these returns to its front page never happened."""

    steps: list[list[int]]
    """The keys of the page that each visitor was on, of the front page, and of the next page."""


Mistake = NotAPage | Robot | WrongReturns


class FailureRows(NamedTuple):
    rows: Records
    """`FAILURE` records, but for their sites and sources."""
    sources: Keys
    """0 for a request that came from none of the site's pages."""
    paths: list[PageName]


class Stretch(NamedTuple):
    """Clicks to count up to a time, and then perhaps something counted earlier to take back."""

    clicks: Records
    """With `RETURN` and `SAME_USER` rows among them."""
    keys: Keys
    """The page of each."""
    name_of: Callable[[int], PageName]
    """The same by name, given a click's place."""
    until: int
    failures: FailureRows
    mistake: Mistake | None


class LearnedPath(NamedTuple):
    site: str
    path: str
    reason: str
    """That of its drops."""
    evidence: str
