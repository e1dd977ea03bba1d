"""An incident's readings and failed requests, put into words."""

from collections.abc import Mapping, Sequence

from navtropy.alerts.models import Evidence, FailedRequests
from navtropy.clicks.batch import OUTSIDE
from navtropy.detect.signals import Reading
from navtropy.times import to_datetime

MAX_EVIDENCE = 10


def link_evidence(source: str, target: str, before: float, count: int, total: int) -> Evidence:
    after = count / total
    text = (
        f"{source} → {target} {'rose' if after > before else 'fell'} "
        f"from {percent(before)} to {percent(after)} ({count:,} of {total:,})"
    )
    shares = {"before": before, "after": after, "count": count, "total": total}
    return Evidence.model_validate({"from": source, "to": target, "text": text} | shares)


def reading_evidence(reading: Reading, names: Mapping[int, str], now: int) -> Evidence:
    """Those who did not go on are shown as a link to `(outside)`."""
    signal, total = reading.signal, max(reading.visitors, reading.hits, 1)
    if signal.onward:
        target, before, count = OUTSIDE, 1 - reading.usual, total - reading.hits
    else:
        target, before, count = names[signal.target], reading.usual, reading.hits
    evidence = link_evidence(names[signal.place], target, before, count, total)
    return evidence.model_copy(
        update={"since": to_datetime(reading.start), "until": to_datetime(now)}
    )


def headline(evidence: Sequence[Evidence]) -> str:
    return "; ".join(item.text for item in evidence[:2])


def failure_text(requests: FailedRequests, source: str | None) -> str:
    link = f"A link on {source}" if source else "A link"
    if requests.status < 400:
        return f"{link} leads into a redirect loop at {requests.path} ({requests.status})"
    if requests.status < 500 and requests.method == "GET":
        return f"{link} leads to a {requests.status} at {requests.path}"
    return f"{requests.method} {requests.path} answers {requests.status}"


def wandering_text(reading: Reading, *, streaks: bool) -> str:
    moves = "the moves after two surprising ones" if streaks else "their moves"
    return (
        f"Visitors wander more across the site: {percent(reading.hits / max(reading.visitors, 1))} "
        f"of {moves} are surprising, against {percent(reading.usual)} usually"
    )


def percent(share: float) -> str:
    return f"{share:.1%}" if 0.0005 <= share < 0.01 else f"{share:.0%}"
