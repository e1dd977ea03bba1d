"""Clicks through the real counting stages and into the alerts."""

import numpy as np

from navtropy.alerts.alerting import Alerting
from navtropy.arrays import joined
from navtropy.clicks.batch import CLICK, page_key
from navtropy.config.alerts import AlertSettings
from navtropy.config.counts import CountSettings
from navtropy.counts.families import Families
from navtropy.counts.links import LinkTable
from navtropy.counts.pages import PageTable
from navtropy.counts.segment_names import SegmentNames
from navtropy.counts.viewers import PageViewers
from navtropy.detect.parameters import DEFAULTS
from navtropy.sessions.shard import Shard
from navtropy.simulation.traffic import traffic
from navtropy.state.part import Part

SITE = "shop.example"


class Rig:
    def __init__(self, parameters=DEFAULTS, counts=None, **settings):
        self.settings, self.parameters = AlertSettings(**settings), parameters
        self.pages = PageTable(1_000_000, 2000)
        self.links, self.families = LinkTable(self.pages), Families(self.pages)
        self.viewers, self.segments = PageViewers(self.pages), SegmentNames()
        self.shard = Shard(self.pages, counts or CountSettings(), limited=bool(counts))
        self.alerting = self.another()

    def another(self, saved=None):
        """Alerting on the same tables, new or as it was saved."""
        tables = self.pages, self.links, self.families, self.viewers, self.segments.name
        alerting = Alerting(self.settings, *tables, self.parameters)
        if saved:
            alerting.restore({name: Part.from_bytes(data) for name, data in saved.items()})
        return alerting

    def number(self, paths, site=SITE):
        keys = np.array([page_key(site, path) for path in paths], np.uint64)
        return self.pages.admit(keys, [(site, path) for path in paths])

    def count(self, times, users, pages, until=None, segments=0):
        """The transitions and their links, for clicks in time order on numbered pages."""
        clicks = np.zeros(len(times), CLICK)
        clicks["time"], clicks["page"], clicks["segment"] = times, pages, segments
        clicks["user"] = (users.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        batches = self.shard.count(clicks, int(times[-1]) if until is None else until)
        transitions = joined([joined([batch]) for batch in batches])
        self.families.add(self.viewers.add(transitions))
        return transitions, self.links.add(transitions)

    def feed(self, times, users, pages, until=None, segments=0):
        self.alerting.add(*self.count(times, users, pages, until, segments))
        if until is not None:
            self.alerting.advance(until)
        return self

    def play(self, scenario):
        numbers = self.number(scenario.shop.paths, scenario.site)
        for clicks in traffic(scenario):
            self.feed(clicks.times, clicks.users, numbers[clicks.pages])
        return self

    @property
    def alerts(self):
        return alerts_of(self.alerting)


def saved(alerting):
    return {name: part.to_bytes() for name, part in alerting.save().items()}


def alerts_of(alerting):
    return sorted(alerting.view().alerts, key=lambda alert: alert.started)


def pushed(alerts):
    return [alert for alert in alerts if alert.severity != "info"]
