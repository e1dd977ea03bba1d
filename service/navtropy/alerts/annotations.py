"""What alerts get from outside the detector: markers, mutes, and their cost in goals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from navtropy.alerts.goal_costs import SiteLinks, SiteWorth, destination
from navtropy.alerts.markers import Markers
from navtropy.alerts.models import Alert, Marker
from navtropy.alerts.mutes import Mute
from navtropy.state.part import Part


@dataclass(frozen=True)
class AnnotationView:
    markers: tuple[Marker, ...] = ()
    """Oldest first."""
    mutes: tuple[Mute, ...] = ()


class Annotations:
    def __init__(self, goals: Sequence[str], site_links: SiteLinks) -> None:
        self.revision = 0
        """Changes whenever a marker or mute does."""
        self._goals, self._site_links = goals, site_links
        self._markers = Markers()
        self._mutes: dict[str, Mute] = {}
        self._worth: dict[tuple[str, str], float] = {}
        """By an alert's id and `destination`. It is worked out once, as it takes a solve."""
        self._annotated: dict[str, tuple[Alert, Alert]] = {}
        self._part: Part | None = None

    def mark(self, markers: Iterable[Marker]) -> None:
        for marker in markers:
            self._markers.add(marker)
            self._changed()

    def unmark(self, id: str) -> None:
        self._markers.remove(id)
        self._changed()

    def mute(self, mute: Mute) -> None:
        self._mutes[mute.id] = mute
        self._changed()

    def unmute(self, id: str) -> None:
        self._mutes.pop(id, None)
        self._changed()

    def expire(self, now: datetime) -> None:
        for id in [id for id, mute in self._mutes.items() if mute.until <= now]:
            self.unmute(id)

    def view(self) -> AnnotationView:
        return AnnotationView(tuple(self._markers.all), tuple(self._mutes.values()))

    def annotated(self, alerts: Sequence[Alert]) -> tuple[Alert, ...]:
        """Call it with all the alerts. Those that have not changed cost next to nothing."""
        known = self._annotated
        changed = [alert for alert in alerts if known.get(alert.id, (None,))[0] is not alert]
        self._find_worth(changed)
        known |= {alert.id: (alert, self._annotate(alert)) for alert in changed}
        if len(known) > len(alerts):
            self._annotated = known = {alert.id: known[alert.id] for alert in alerts}
            self._worth = {key: worth for key, worth in self._worth.items() if key[0] in known}
        return tuple(known[alert.id][1] for alert in alerts)

    def save(self) -> Part:
        self._part = self._part or Part(
            meta={
                "markers": [marker.model_dump(mode="json") for marker in self._markers.all],
                "mutes": [mute.model_dump(mode="json") for mute in self._mutes.values()],
                "goals": list(self._goals),
                "worth": [(*key, worth) for key, worth in self._worth.items()],
            }
        )
        return self._part

    def restore(self, part: Part) -> None:
        self._markers = Markers(map(Marker.model_validate, part.meta["markers"]))
        self._mutes = {mute.id: mute for mute in map(Mute.model_validate, part.meta["mutes"])}
        if part.meta["goals"] == list(self._goals):
            self._worth = {(id, place): worth for id, place, worth in part.meta["worth"]}

    def _changed(self) -> None:
        self.revision += 1
        self._annotated, self._part = {}, None

    def _find_worth(self, alerts: list[Alert]) -> None:
        sites: dict[str, SiteWorth | None] = {}
        for alert in alerts if self._goals else ():
            key = alert.id, destination(alert)
            if alert.site is None or not alert.visitors_lost or key in self._worth:
                continue
            if alert.site not in sites:
                links = self._site_links(alert.site)
                sites[alert.site] = links and SiteWorth(*links, self._goals)
            site = sites[alert.site]
            self._worth[key], self._part = site.of(key[1]) if site else 0, None

    def _annotate(self, alert: Alert) -> Alert:
        ends = [mute.until for mute in self._mutes.values() if mute.covers(alert)]
        lost = alert.visitors_lost * self._worth.get((alert.id, destination(alert)), 0)
        return alert.model_copy(
            update={
                "markers": self._markers.near(alert),
                "muted_until": max(ends, default=None),
                "goals_lost": round(float(lost), 1) if self._goals and alert.site else None,
            }
        )
