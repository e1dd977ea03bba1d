"""A request that failed or was redirected: where it came from, and whether anybody clicked."""

from navtropy.arrays import Record
from navtropy.clicks.marks import API, CALL, DATA, PAGE
from navtropy.counts.transitions import BACKGROUND, IN_VISIT, LOOP
from navtropy.native.kernels import kernel
from navtropy.sessions.counting import visitor_of
from navtropy.sessions.navigation import calls, walks
from navtropy.sessions.navigation.clients import since
from navtropy.sessions.navigation.facts import Facts, find
from navtropy.sessions.navigation.output import FAILED, Output, add_note
from navtropy.sessions.navigation.request import Request
from navtropy.sessions.navigation.robots import count_visit

_LOOP = 5


@kernel
def note_failure(request: Request, client: Record, facts: Facts, out: Output) -> None:
    row, source = request.row, request.source
    redirect = row["status"] < 400
    in_a_row = redirect and since(request.moment, client["redirected_at"]) <= 2000
    client["redirects"] = min(client["redirects"] + 1, _LOOP + 1) if in_a_row else redirect
    client["redirected_at"] = request.moment

    page = facts.pages[find(facts.pages, request.page)]
    known, may_be_call = page["key"] == request.page, not row["marks"] & PAGE
    background = row["marks"] & (CALL | DATA) != 0 or (
        may_be_call and known and page["verdict"] > 0
    )
    client["call_redirected"] = background or (in_a_row and client["call_redirected"])
    if may_be_call and not (known and page["named"]):
        background |= _is_part_of_page(request, client, facts) or row["marks"] & API != 0

    in_session = walks.is_in_session(client, row["time"], out)
    flags = IN_VISIT * in_session | BACKGROUND * background | LOOP * (client["redirects"] == _LOOP)
    shown = source and walks.was_shown(source, client, facts.pages)
    note = add_note(out, FAILED, request.at, source if shown else walks.NONE, flags)
    note["number"] = visitor_of(row["user"], client["started"] if in_session else row["time"])
    note["segment"] = client["segment"]


@kernel
def follows_redirected_call(request: Request, client: Record) -> bool:
    """Whether a script was sent here, as one that polls is sent to a login page."""
    soon = since(request.moment, client["redirected_at"]) <= 1000
    return bool(client["redirects"] and client["call_redirected"] and soon)


@kernel
def _is_part_of_page(request: Request, client: Record, facts: Facts) -> bool:
    row, age = request.row, request.age
    # A slow page is still loading for as long as its parts keep coming.
    loading = age <= calls.LOADING and since(request.moment, client["part_at"]) <= calls.MOMENT
    is_part = not client["redirects"] and (age <= calls.MOMENT or loading)
    if request.source and row["status"] >= 400 and not row["method"]:
        # What mostly fails while its page loads is an image, however late it comes.
        path = facts.cohorts[count_visit(facts.cohorts, ~request.page)]
        path["proven"] += not is_part
        is_part |= 2 * path["proven"] < path["visits"]
    if is_part:
        client["part_at"] = request.moment
    return is_part
