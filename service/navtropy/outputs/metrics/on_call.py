"""What open alerts cost, and the markers and mutes around them."""

from collections import Counter
from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily, Metric

from navtropy.alerts.models import SEVERITIES
from navtropy.runtime.results import Status

_GAUGES = {
    "link_alerts": ("Live, unmuted alerts of kind `transition` that are open.", "site", "severity"),
    "visitors_lost": ("Visitors lost so far to the open alerts, muted ones included.", "site"),
    "goals_lost": ("Goals lost so far to the open alerts. 0 if no goal is set.", "site"),
    "mutes": ("Mutes in force.", "site"),
    "marker_time_seconds": ("The time of the latest marker, or 0.", "site"),
    "health_alerts": ("Open alerts of kind `health`, on a source or else on navtropy.", "source"),
}


def families(status: Status) -> Iterator[Metric]:
    gauges = {
        name: GaugeMetricFamily(f"navtropy_{name}", text, labels=labels)
        for name, (text, *labels) in _GAUGES.items()
    }
    for name, labels, value in _samples(status):
        gauges[name].add_metric(labels, value)
    yield from gauges.values()


def _samples(status: Status) -> Iterator[tuple[str, list[str], float]]:
    assert status.alert_view
    live = [alert for alert in status.alert_view.alerts if alert.live and not alert.ended]
    markers = {marker.site: marker.time.timestamp() for marker in status.annotations.markers}
    mutes = Counter(mute.site for mute in status.annotations.mutes)
    for site in status.alert_view.site_numbers:
        own = [alert for alert in live if alert.site == site]
        on_links = Counter(a.severity for a in own if a.kind == "transition" and not a.muted_until)
        for severity in SEVERITIES:
            yield "link_alerts", [site, severity], on_links[severity]
        yield "visitors_lost", [site], sum(alert.visitors_lost for alert in own)
        yield "goals_lost", [site], sum(alert.goals_lost or 0 for alert in own)
        yield "mutes", [site], mutes[site] + mutes[None]
        yield "marker_time_seconds", [site], max(markers.get(site, 0), markers.get(None, 0))
    health = Counter(alert.source or "" for alert in live if alert.kind == "health")
    for source in sorted({"", *health, *(source.name for source in status.sources)}):
        yield "health_alerts", [source], health[source]
