"""Which steps a question compares."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from navtropy.arrays import Ids, Records, joined
from navtropy.clicks import segments
from navtropy.clicks.segmenting import segment_name
from navtropy.counts.families import Families
from navtropy.counts.pages import PageTable
from navtropy.counts.segment_names import SegmentNames
from navtropy.counts.steps import StepLog
from navtropy.errors import NavtropyError
from navtropy.gate.models import Question, Verdict
from navtropy.gate.trials import Sample
from navtropy.gate.verdict import judge
from navtropy.times import DAY, SECOND, from_datetime, to_datetime


@dataclass(frozen=True)
class RecentSteps:
    """A snapshot of the `StepLog` with what its numbers mean, which any thread may read."""

    chunks: list[Records]
    complete_from: int
    now: int
    page_names: Sequence[str]
    family_names: Sequence[str]
    sites: dict[str, int]
    site_of: Ids
    family_of: Ids
    fields: list[str]
    """The labels of the segments' fields."""
    segment_name: Callable[[int], str]

    @classmethod
    def of(
        cls, log: StepLog, pages: PageTable, families: Families, names: SegmentNames, now: int
    ) -> Self:
        return cls(
            chunks=log.chunks(),
            complete_from=max(now, 0) if log.complete_from is None else log.complete_from,
            now=max(now, 0),
            page_names=pages.names,
            family_names=families.names.copy(),
            sites=pages.sites.copy(),
            site_of=pages.site_of[: len(pages)],
            family_of=families.by_page,
            fields=log.fields,
            segment_name=names.name,
        )

    def of_site(self, site: str) -> Records:
        steps = joined(self.chunks)
        return steps.compress(self.site_of[steps["target"]] == self.sites[site])

    def compare(self, site: str, question: Question) -> Verdict:
        if fault := question.fault():
            raise NavtropyError(fault)
        end = min(from_datetime(question.until), self.now) if question.until else self.now
        sides = self._by_segment if question.segment else self._by_time
        names = [*self.page_names[: len(self.family_of)], *self.family_names]
        return judge(*sides(self.of_site(site), question, end), names, self.family_of, self.now)

    def _by_time(self, steps: Records, question: Question, end: int) -> tuple[Sample, Sample]:
        assert question.at
        at = from_datetime(question.at)
        if at <= self.complete_from:
            first = f"{to_datetime(self.complete_from):%Y-%m-%dT%H:%M:%SZ}"
            raise NavtropyError(f"nothing is kept from before that time: records begin at {first}")
        start = from_datetime(question.since) if question.since else at - DAY
        before = _sample(
            "the time before", steps, max(start, self.complete_from), min(at, self.now)
        )
        return before, _sample("the time after", steps, at, end)

    def _by_segment(self, steps: Records, question: Question, end: int) -> tuple[Sample, Sample]:
        label = question.segment
        if label not in self.fields:
            known = ", ".join(self.fields)
            raise NavtropyError(f"the segment must be one of {known}: see input.segments")
        values = segments.field_parts(steps["segment"], self.fields.index(label))

        def having(value: str) -> tuple[str, Records]:
            if not (name := segment_name(label, value.encode())):
                raise NavtropyError(f"{value[:80]!r} is empty or looks personal, so it is not kept")
            return name, values == segments.field_part(name)

        name, chosen = having(question.candidate or "")
        other_name, others = f"every other {label}", ~chosen
        if question.baseline is not None:
            other_name, others = having(question.baseline)
        first = int(steps["time"][chosen].min(initial=end))
        start = max(from_datetime(question.at) if question.at else first, self.complete_from)
        return (
            _sample(other_name, steps.compress(others), start, end),
            _sample(name, steps.compress(chosen), start, end),
        )


def _sample(name: str, steps: Records, start: int, end: int) -> Sample:
    times, end = steps["time"], max(start, end)
    began = times - steps["wait"].astype(np.int64) * SECOND
    return Sample(name, steps.compress((times >= start) & (began < end)), start, end)
