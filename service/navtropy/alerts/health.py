"""Alerts on navtropy itself, for when it could not alert on a site. They go by the wall clock."""

from collections.abc import Iterable
from dataclasses import dataclass

import xxhash

from navtropy.alerts.models import Alert, Kind, Severity
from navtropy.state.part import Part
from navtropy.times import to_datetime

MAX_ENDED = 100


@dataclass(frozen=True)
class Problem:
    """Something that is wrong at this moment."""

    key: str
    """The same for as long as it lasts."""
    text: str
    """A sentence, in which `{since}` stands for when it began."""
    grace: int | None
    """How long it must last to raise an alert. None if it is only shown."""
    shown_after: int = 0
    """For what is normal while it is brief."""
    lasted: int = 0
    """How long it had lasted when it was found."""
    kind: Kind = "health"
    severity: Severity = "critical"
    source: str | None = None
    site: str | None = None


class HealthMonitor:
    """Timers are not saved, so that the time spent stopped counts against nothing."""

    def __init__(self, saved: Part | None = None) -> None:
        meta = saved.meta if saved else {"open": {}, "ended": []}
        self._open = {key: Alert.model_validate(alert) for key, alert in meta["open"].items()}
        self._ended = [Alert.model_validate(alert) for alert in meta["ended"]]
        self._since: dict[str, int] = {}
        self.revision = 0
        """Changes whenever an alert starts or ends."""
        self.sentences: list[str] = []
        """The present problems, with an alert or not yet."""

    @property
    def alerts(self) -> tuple[Alert, ...]:
        return *self._ended, *self._open.values()

    def is_open(self, key: str) -> bool:
        return key in self._open

    def check(self, now: int, problems: Iterable[Problem]) -> None:
        found = {problem.key: problem for problem in problems}
        self._since = {key: self._since.get(key, now - p.lasted) for key, p in found.items()}
        for key in self._open.keys() - found.keys():
            ended = self._open.pop(key).model_copy(update={"ended": to_datetime(now)})
            self._ended = [*self._ended[1 - MAX_ENDED :], ended]
            self.revision += 1
        self.sentences = []
        for key, problem in found.items():
            since = self._since[key]
            text = problem.text.replace("{since}", f"{to_datetime(since):%Y-%m-%d %H:%M} UTC", 1)
            if key not in self._open and problem.grace is not None and now - since >= problem.grace:
                self._open[key] = _alert(problem, text, since, now)
                self.revision += 1
            if key in self._open or now - since >= problem.shown_after:
                self.sentences.append(self._open[key].summary if key in self._open else text)

    def save(self) -> Part:
        opened = {key: alert.model_dump(mode="json") for key, alert in self._open.items()}
        return Part(
            meta={"open": opened, "ended": [a.model_dump(mode="json") for a in self._ended]}
        )


def _alert(problem: Problem, text: str, since: int, now: int) -> Alert:
    return Alert(
        id=xxhash.xxh3_64_hexdigest(f"{problem.key} {since}".encode(errors="backslashreplace")),
        site=problem.site,
        source=problem.source,
        kind=problem.kind,
        severity=problem.severity,
        live=True,
        began=to_datetime(since),
        started=to_datetime(now),
        summary=text,
    )
