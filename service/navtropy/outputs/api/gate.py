"""The release gate."""

import threading
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from navtropy.errors import NavtropyError
from navtropy.gate.models import Question, Verdict
from navtropy.outputs.api.context import Current, SiteName
from navtropy.outputs.api.parameters import Time

Value = Annotated[str | None, Query(min_length=1, max_length=200)]

router = APIRouter(tags=["alerts"])

_one_in_memory = threading.Lock()


@router.get("/sites/{site}/gate")
def gate(
    site: SiteName,
    results: Current,
    at: Time | None = None,
    since: Time | None = None,
    until: Time | None = None,
    segment: Value = None,
    candidate: Value = None,
    baseline: Value = None,
) -> Verdict:
    """Harm, no harm or too few visitors to tell: after `at`, or for one value of a segment."""
    question = Question(
        at=at, since=since, until=until, segment=segment, candidate=candidate, baseline=baseline
    )
    try:
        with _one_in_memory:
            return results.status().steps.compare(site, question)
    except NavtropyError as error:
        raise HTTPException(422, str(error)) from None
