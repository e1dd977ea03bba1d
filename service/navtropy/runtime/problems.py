"""Every way in which navtropy can be unable to alert, each as a `Problem`."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from heapq import nlargest

from navtropy.alerts.delivery.receiver import Receiver
from navtropy.alerts.health import Problem
from navtropy.clicks.clock.watermark import StreamTrouble
from navtropy.config.alerts import AlertSettings
from navtropy.runtime.messages import InputReport, SourceReport
from navtropy.runtime.results import CheckpointStatus, SourceStatus, Status
from navtropy.times import HOUR, MINUTE

_FAR_BEHIND = 15 * MINUTE
_FEW_RECORDS = 20
_SITES_CHECKED = 10
_BUSY = 10_000  # Clicks.


def of_input(
    reading: InputReport, lag: int, idle: Collection[str], settings: AlertSettings
) -> Iterator[Problem]:
    """`lag` is the event clock's, behind the wall clock. `idle` sources have just had no record."""
    for status, report in zip(reading.sources, reading.checks, strict=True):
        if problem := _of_source(status, report, lag, status.name in idle, settings):
            yield problem
    yield from _of_streams(reading.troubles)


def of_learning(status: Status) -> Iterator[Problem]:
    """Of the busiest sites only: a small one beside them is expected to have too few visitors."""
    assert status.alert_view
    clicks, sites = status.totals.by_site["clicks"], status.totals.sites
    for rank, site in enumerate(nlargest(_SITES_CHECKED, sites, key=lambda s: clicks[sites[s]])):
        learning = status.alert_view.summary(site).learning
        if (
            learning.ready
            and not learning.tested_links
            and (not rank or clicks[sites[site]] >= _BUSY)
        ):
            text = f"Since {{since}}, {site} has had too few visitors for any link to be tested"
            yield Problem(f"learning {site}", text, HOUR, severity="warning", site=site)


def of_saving(saving: CheckpointStatus) -> Iterator[Problem]:
    if saving.error:
        text = f"The state has not been saved since {{since}}: {saving.error}"
        yield Problem("saving", f"{text}. A restart would count again, or lose, what came since", 0)


def of_delivery(receivers: Sequence[Receiver]) -> Iterator[Problem]:
    for receiver in receivers:
        if failure := receiver.failure:
            text = f"Since {{since}}, alerts have not reached {receiver.name}: {failure.reason}"
            yield Problem(f"receiver {receiver.name}", text, 2 * MINUTE)


def _of_source(
    status: SourceStatus, report: SourceReport, lag: int, idle: bool, settings: AlertSettings
) -> Problem | None:
    """Only the first that applies, since it explains the others."""
    name, problem = status.name, partial(Problem, source=status.name)
    brief = int(settings.source_unreachable_minutes * MINUTE)
    long = int(settings.source_silent_minutes * MINUTE)
    if not status.reachable:
        text = f"Source {name} has been unreachable since {{since}}"
        cause = f": {report.fault}" if report.fault else ""
        return problem(f"unreachable {name}", text + cause, brief, kind="silence")
    if report.unusable >= _FEW_RECORDS:
        text = f"No record of {name} has been usable since {{since}} ({report.top_drop})"
        advice = f". It {report.advice}" if report.advice else "; `navtropy check` names the fix"
        return problem(f"unusable {name}", text + advice, brief)
    if status.behind and lag > _FAR_BEHIND:
        text = f"Reading {name} has been far behind since {{since}}, so alerts come late"
        return problem(f"behind {name}", text, _FAR_BEHIND, shown_after=MINUTE)
    if report.unused >= _FEW_RECORDS:
        text = f"Every record of {name} has been dropped since {{since}} ({report.top_drop})"
        return problem(f"dropped {name}", text, long, shown_after=long // 6)
    if idle:
        text = f"Source {name} has delivered nothing since {{since}}"
        return problem(f"silent {name}", text, long, shown_after=long, kind="silence")
    return None


def _of_streams(troubles: Sequence[StreamTrouble]) -> Iterator[Problem]:
    """Streams that are in the same trouble, such as a topic's partitions, make one problem."""
    for kind in dict.fromkeys(trouble.kind for trouble in troubles):
        alike = [trouble for trouble in troubles if trouble.kind == kind]
        names = sorted(_shown(trouble.stream) for trouble in alike)
        who = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")
        duration = max(trouble.duration for trouble in alike)
        problem = partial(Problem, f"streams {kind}", source=names[0])
        waits = f"Nothing has come from {who} since {{since}}. Alerts wait for it"
        match kind:
            case "silent":
                text = f"No clicks from {who} since {{since}}: the site or its log has stopped"
                yield problem(text, 0, lasted=duration, kind="silence")
            case "stalled":
                yield problem(f"{waits}, up to server.max_wait_minutes", 0, lasted=duration)
            case "awaited":
                yield problem(f"{waits}, in case it comes in batches", None, lasted=duration)
            case "lagging":
                text = f"The clicks of {who} are {duration // MINUTE} minutes behind the others'"
                yield problem(f"{text}: check the writers' clocks and time zones", MINUTE)
            case "ahead":
                text = f"The clock of {who} is {duration // MINUTE} minutes ahead"
                yield problem(f"{text}, which is taken off its times", MINUTE, severity="warning")


def _shown(stream: str) -> str:
    """Without its source's key, or the number that tells a file from its rotated namesakes."""
    name = stream.partition(" ")[2]
    return name.rpartition("#")[0] if stream.startswith("files ") else name
