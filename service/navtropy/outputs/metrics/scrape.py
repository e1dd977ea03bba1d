"""One scrape."""

from collections.abc import Iterator, Mapping

from prometheus_client import CollectorRegistry, Metric, ProcessCollector, generate_latest

from navtropy.outputs.metrics import alerts, beacon, counts, goals, groups, model, on_call, workers
from navtropy.runtime.results import Status
from navtropy.runtime.service import Service


class Scrape:
    def __init__(self, service: Service, refused_reports: Mapping[str, int] | None = None) -> None:
        self._refused_reports = dict(refused_reports or {})
        self._service = service

    def collect(self) -> Iterator[Metric]:
        if share := self._service.share:
            yield from workers.families(share)
            if not share.owns_sites:
                return
        status = self._service.status()
        hidden = status.totals.negligible
        for family in self._families(status):
            family.samples = [s for s in family.samples if s.labels.get("site") not in hidden]
            yield family

    def _families(self, status: Status) -> Iterator[Metric]:
        analyses = self._service.analyses()
        assert status.alert_view
        yield from counts.families(status)
        yield from beacon.families(self._refused_reports)
        sources = [source.name for source in status.sources]
        yield from alerts.families(status.alert_view, sources, self._service.notifier)
        yield from on_call.families(status)
        models = {site: each.model for site, each in analyses.items()}
        yield from model.families(models)
        yield from goals.families(status.alert_view, models)
        yield from groups.families({site: each.groups for site, each in analyses.items()})

    def text(self) -> bytes:
        registry = CollectorRegistry(auto_describe=False)
        registry.register(self)
        ProcessCollector(registry=registry)
        return generate_latest(registry)
