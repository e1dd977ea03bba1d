"""Metrics of the counts, the input and the checkpoints."""

import time
from collections.abc import Iterator

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.utils import floatToGoString

from navtropy.analysis.totals import Totals
from navtropy.clicks.drops import Drop
from navtropy.counts.running import entropy
from navtropy.markov.chain.entropy import typical_log2_probability
from navtropy.runtime.results import CheckpointStatus, Status
from navtropy.sessions.summary import ENTROPY_BOUNDS, ENTROPY_SUM, FIRST_BUCKET, MEASURED
from navtropy.times import SECOND

TRAIL_LENGTHS = 3, 5, 10


def families(status: Status) -> Iterator[Metric]:
    yield from _sites(status.totals)
    yield _user_entropy(status.totals)
    yield from _input(status)
    yield from _sources(status)
    if status.checkpoint:
        yield from _checkpoint(status.checkpoint)


def _gauge(name: str, text: str, *labels: str, value: float | None = None) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"navtropy_{name}", text, value, labels or None)


def _counter(name: str, text: str, *labels: str, value: int | None = None) -> CounterMetricFamily:
    return CounterMetricFamily(f"navtropy_{name}", text, value, labels or None)


def _sites(totals: Totals) -> Iterator[Metric]:
    clicked = _counter("clicks", "Clicks counted.", "site")
    started = _counter("sessions", "Sessions started.", "site")
    entropies = _gauge("entropy", "Entropy over all time, in bits per transition.", "site")
    trails = _gauge(
        "typical_trail_probability",
        "Probability of a typical trail: 2^(-length * entropy).",
        "site",
        "length",
    )
    for name, site in totals.sites.items():
        row = totals.by_site[["clicks", "sessions", "transitions", "cost"]][site]
        clicks, sessions, transitions, cost = row.item()
        # Prometheus takes a counter that falls for a restart.
        lost_clicks, lost_sessions = totals.lost.get(name, (0, 0))
        clicked.add_metric([name], clicks + lost_clicks)
        started.add_metric([name], sessions + lost_sessions)
        if (bits := entropy(cost, transitions, clicks)) is not None:
            entropies.add_metric([name], bits)
            for length in TRAIL_LENGTHS:
                trails.add_metric([name, str(length)], 2 ** typical_log2_probability(bits, length))
    yield from (clicked, started, entropies, trails)


def _user_entropy(totals: Totals) -> Metric:
    name = "navtropy_user_entropy"
    text = (
        "Users with enough clicks, by their entropy in bits. A current state: take no rate of it."
    )
    family, bounds = Metric(name, text, "histogram"), list(map(floatToGoString, ENTROPY_BOUNDS))
    for site, number in totals.sites.items():
        tally = totals.users[number]
        for bound, users in zip(bounds, tally[FIRST_BUCKET:].cumsum().tolist(), strict=True):
            family.add_sample(f"{name}_bucket", {"site": site, "le": bound}, users)
        family.add_sample(f"{name}_count", {"site": site}, tally[MEASURED])
        family.add_sample(f"{name}_sum", {"site": site}, tally[ENTROPY_SUM])
    return family


def _input(status: Status) -> Iterator[Metric]:
    dropped = _counter("dropped", "Records that are not clicks.", "reason")
    # A series that starts at 0 lets a rate show its first drop.
    for reason, records in ({drop.reason: 0 for drop in Drop if drop} | status.dropped).items():
        dropped.add_metric([reason], records + status.restored.get(reason, 0))
    tables = _gauge("table_entries", "Entries in each table.", "table")
    for table, entries in status.tables.items():
        tables.add_metric([table], entries)
    yield from (dropped, tables)
    yield _counter(
        "recounted",
        "Records in both the clicks and the drops, because later ones changed the verdict.",
        value=sum(status.restored.values()) + status.taken_back,
    )
    yield _gauge("held_clicks", "Clicks that are being put in order.", value=status.held)
    yield _counter(
        "late_clicks", "Clicks that came after later ones were counted.", value=status.late
    )
    yield _counter("users_evicted", "Idle users forgotten.", value=status.users_evicted)
    yield _counter(
        "sessions_cut_short",
        "Sessions ended early by the limit on open sessions.",
        value=status.sessions_cut_short,
    )
    clock = None if status.clock is None else status.clock / SECOND
    yield _gauge("event_time_seconds", "The event time up to which all is counted.", value=clock)


def _sources(status: Status) -> Iterator[Metric]:
    up = _gauge("source_up", "1 while the source can be read.", "source")
    behind = _gauge("source_behind", "1 while the source has more waiting to be read.", "source")
    lag = _gauge("source_lag", "What is waiting to be read, in bytes or records.", "source", "unit")
    for source in status.sources:
        up.add_metric([source.name], source.reachable)
        behind.add_metric([source.name], source.behind)
        lag.add_metric([source.name, source.lag_unit], source.lag)
    yield from (up, behind, lag)


def _checkpoint(status: CheckpointStatus) -> Iterator[Metric]:
    age = None if status.saved_at is None else time.time() - status.saved_at
    yield _gauge("checkpoint_age_seconds", "Time since the state was last saved.", value=age)
    yield _gauge(
        "checkpoint_pause_seconds",
        "How long the last checkpoint paused ingestion.",
        value=status.pause_seconds,
    )
    yield _gauge("checkpoint_size_bytes", "Size of the saved state.", value=status.bytes)
    yield _counter("checkpoint_failures", "Checkpoints that failed.", value=status.failures)
    yield _gauge(
        "checkpoint_fell_back",
        "1 if this run began from the older checkpoint, because the latest was damaged.",
        value=status.fell_back,
    )
