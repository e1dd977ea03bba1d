"""The gate's question and its answer."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Outcome = Literal["no_harm", "harm", "too_few"]


class _Model(BaseModel):
    model_config = ConfigDict(
        frozen=True, use_attribute_docstrings=True, populate_by_name=True, serialize_by_alias=True
    )


class Question(_Model):
    """Before `at` against after it; or, with `segment`, two of its values from `at` on."""

    at: datetime | None = None
    since: datetime | None = None
    """Where the time before `at` begins. By default a day earlier."""
    until: datetime | None = None
    segment: str | None = None
    """A field of `input.segments`, such as `release`."""
    candidate: str | None = None
    baseline: str | None = None
    """By default, every other value."""

    def fault(self) -> str | None:
        if (self.segment is None) != (self.candidate is None):
            return "`segment` and `candidate` go together"
        if self.segment is None and self.at is None:
            return "give `at`, or `segment` and `candidate`"
        if self.segment is None and self.baseline is not None:
            return "`baseline` is a value of `segment`, which is not given"
        if self.segment is not None and self.since:
            return "with `segment`, the period begins `at`: leave out `since`"
        if self.segment is not None and self.candidate == self.baseline:
            return "`candidate` and `baseline` are the same"
        times = [time for time in (self.since, self.at, self.until) if time]
        if times != sorted(set(times)):
            return "`since`, `at` and `until` must be in that order"
        return None


class Side(_Model):
    name: str
    start: datetime
    end: datetime
    sessions: int


class Link(_Model):
    """Shares are of the visitors on `from` who went to `to` within the page's usual wait."""

    source: str = Field(alias="from")
    target: str = Field(alias="to")
    baseline: float
    candidate: float
    count: int
    total: int
    """Of the candidate's visitors, `count` of `total` took the link."""
    visitors_lost: int
    until: datetime
    """The counts stop here, where the evidence was strongest."""
    text: str


class Verdict(_Model):
    verdict: Outcome
    summary: str
    baseline: Side
    candidate: Side
    harmed: list[Link]
    undecided: list[Link]
    """Main links that have yet to show that they work, and any link that is under suspicion."""
    working: int
    """How many main links have shown that they work."""
