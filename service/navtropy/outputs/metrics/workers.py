"""Metrics of one worker's part in its group."""

from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily, Metric

from navtropy.runtime.service import Share


def families(share: Share) -> Iterator[Metric]:
    yield GaugeMetricFamily(
        "navtropy_worker_partitions", "Partitions that this worker runs.", share.partitions
    )
    yield GaugeMetricFamily(
        "navtropy_worker_owns_sites",
        "1 on the worker that sums the sites, and has all other series.",
        share.owns_sites,
    )
    yield GaugeMetricFamily(
        "navtropy_worker_connected",
        "1 if this worker has seen a commit of its group in the last minute.",
        share.connected,
    )
