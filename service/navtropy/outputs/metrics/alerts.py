"""Recent entropy, alerts and their delivery."""

from collections import Counter
from collections.abc import Iterable, Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from navtropy.alerts.delivery import Notifier
from navtropy.alerts.view import AlertView


def families(view: AlertView, sources: Iterable[str], notifier: Notifier) -> Iterator[Metric]:
    def gauge(name: str, text: str, *labels: str) -> GaugeMetricFamily:
        return GaugeMetricFamily(f"navtropy_{name}", text, labels=labels)

    recent = gauge(
        "recent_entropy",
        "Entropy of a fixed number of the latest transitions, in bits per transition.",
        "site",
    )
    band = gauge(
        "recent_entropy_band",
        "The low and high bound of the usual recent entropy at this time, in bits per transition.",
        "site",
        "bound",
    )
    surprisal = gauge(
        "recent_surprisal", "Mean surprisal of recent clicks under the baseline, in bits.", "site"
    )
    learning = gauge(
        "learning_progress_ratio", "How much of its baseline a site has. It alerts from 1.", "site"
    )
    tested = gauge("tested_links", "Main links on which a break would be noticed.", "site")
    active = gauge(
        "shift_active",
        "1 while a live alert of this kind is open, unless it is muted or only `info`.",
        "site",
        "kind",
    )
    source_silent = gauge(
        "source_alert_active",
        "1 while a source has an alert for being silent or unreachable.",
        "source",
    )
    paging = [
        alert
        for alert in view.alerts
        if alert.live and not (alert.ended or alert.muted_until or alert.severity == "info")
    ]
    open_alerts = Counter((alert.site, alert.kind) for alert in paging)
    for site in view.site_numbers:
        summary = view.summary(site)
        if summary.recent_entropy is not None:
            recent.add_metric([site], summary.recent_entropy)
        for bound, value in zip(("low", "high"), summary.recent_entropy_band or (), strict=False):
            band.add_metric([site, bound], value)
        if summary.recent_surprisal is not None:
            surprisal.add_metric([site], summary.recent_surprisal)
        learning.add_metric([site], summary.learning.progress)
        tested.add_metric([site], summary.learning.tested_links)
        for kind in ("transition", "entropy", "silence"):
            active.add_metric([site, kind], min(open_alerts[site, kind], 1))
    troubled = {alert.source for alert in paging if alert.source and alert.kind == "silence"}
    for source in sorted(troubled.union(sources)):
        source_silent.add_metric([source], source in troubled)

    waiting = gauge(
        "alert_messages_waiting", "Messages that a receiver has yet to take.", "receiver"
    )
    failures = CounterMetricFamily(
        "navtropy_alert_delivery_failures",
        "Attempts to push an alert that failed, since the service started.",
        labels=["receiver"],
    )
    dropped = CounterMetricFamily(
        "navtropy_alert_messages_dropped",
        "Messages given up, as refused or as too many were waiting, since the service started.",
        labels=["receiver"],
    )
    up = gauge("receiver_up", "0 from a failed push until one succeeds.", "receiver")
    for receiver in notifier.receivers:
        up.add_metric([receiver.name], receiver.failure is None)
        dropped.add_metric([receiver.name], receiver.dropped)
        waiting.add_metric([receiver.name], len(receiver.waiting))
        failures.add_metric([receiver.name], receiver.failures)
    yield from (recent, band, surprisal, learning, tested, active, source_silent)
    yield from (up, waiting, failures, dropped)
