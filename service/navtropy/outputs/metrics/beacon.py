"""Metrics of the browser script's endpoint."""

from collections.abc import Iterator, Mapping

from prometheus_client.core import CounterMetricFamily, Metric


def families(refused: Mapping[str, int]) -> Iterator[Metric]:
    family = CounterMetricFamily(
        "navtropy_beacon_refused",
        "Browsers' reports that were refused or dropped since the start.",
        labels=["reason"],
    )
    for reason, count in sorted(refused.items()):
        family.add_metric([reason], count)
    yield family
