"""Whether a path is a page, from what its latest requests were like.

A script's call follows its page within a moment or repeats on a timer, and nothing names it as
Referer. A frame is named by its own assets, but no link is followed from it.
"""

from navtropy.arrays import Record
from navtropy.clicks.drops import Drop
from navtropy.native.kernels import kernel

UNDECIDED, FOLLOWS_AT_ONCE, ON_A_TIMER, API_PATH, NEVER_NAMED, FRAME = range(6)
"""A page's `verdict`."""
EXPLANATIONS = {
    FOLLOWS_AT_ONCE: "asked for within a moment of a page, and hardly ever a Referer",
    ON_A_TIMER: "asked for on a timer, and hardly ever a Referer",
    API_PATH: "the path of an API, and hardly ever a Referer",
    NEVER_NAMED: "never a Referer, on a site whose pages all load something",
    FRAME: "loaded within a moment of a page, and visitors go on from that page",
}

_WINDOW = 256
_SCRIPT_CALL, _FRAME = int(Drop.SCRIPT_CALL), int(Drop.FRAME)


@kernel
def drop_of(verdict: int) -> int:
    return _FRAME if verdict == FRAME else _SCRIPT_CALL


@kernel
def decide(page: Record, site: Record) -> None:
    if page["requests"] > _WINDOW:
        page["requests"], page["prompt"] = page["requests"] // 2, page["prompt"] // 2
        page["timed"], page["marked"] = page["timed"] // 2, page["marked"] // 2
        page["stayed"], page["ignored"] = page["stayed"] // 2, page["ignored"] // 2
        page["named"], page["named_later"] = page["named"] // 2, page["named_later"] // 2
        page["led"], page["instant"] = page["led"] // 2, page["instant"] // 2
    requests, verdict = page["requests"], UNDECIDED
    prompt = page["prompt"] if site["has_subrequests"] or page["ignored"] else 0
    # A verdict is harder to reach than to keep, so that it does not come and go.
    tenths = 7 if not page["verdict"] else 4 if requests < 20 or page["named"] else 1
    if requests >= 3 and 10 * page["named"] <= requests:
        if 10 * page["marked"] >= 7 * requests:
            verdict = API_PATH
        elif 10 * (prompt + page["timed"]) >= tenths * requests:
            verdict = FOLLOWS_AT_ONCE if prompt > page["timed"] else ON_A_TIMER
        elif requests >= 8 and not page["named"] and _pages_load_something(site):
            verdict = NEVER_NAMED if 2 * page["stayed"] >= requests or page["verdict"] else verdict
    elif requests >= 3 and page["ignored"] >= 2 and 10 * prompt >= 9 * requests:
        left_from = 10 * page["led"] > requests or 2 * page["named_later"] > page["named"]
        verdict = UNDECIDED if left_from or 4 * page["instant"] < 3 * requests else FRAME
    page["verdict"] = verdict


@kernel
def _pages_load_something(site: Record) -> bool:
    return bool(site["linked_views"] >= 5 and 4 * site["loading_views"] > 3 * site["linked_views"])
