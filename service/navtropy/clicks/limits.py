"""What a log cannot show, in words for its operator."""

from collections.abc import Iterator

from navtropy.arrays import Records
from navtropy.clicks.marks import CALL, DATA, PAGE

_SCRIPT = "The browser script (--source beacon) sees every page that is opened."


def log_limits(rows: Records, *, origin_only: bool) -> Iterator[str]:
    """`rows` are the log's `CLICK` records."""
    if not rows["status"].any():
        return
    if origin_only or not rows["referrer"].any():
        what = "Referers hold only the site's origin" if origin_only else "No request has a Referer"
        yield (
            f"{what}. So each click is joined to the one before it, though Back and tabs make that"
            f" wrong, and scripts' calls cannot be learned. {_SCRIPT}"
        )
    elif not (rows["marks"] & (PAGE | CALL)).any():
        yield (
            "No header says which requests are pages, so that is learned from the traffic. The log"
            " formats in config/ for nginx, Apache and Caddy make it exact."
        )
    if (rows["marks"] & DATA).any():
        yield (
            "A framework fetches pages' data ahead of clicks, and opens them with no request. Such"
            " a page counts only once a later request names it, and one that is fetched on hover"
            f" counts though it is not opened. {_SCRIPT}"
        )
