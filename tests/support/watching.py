"""Clicks through the real counting stages and into a watch."""

import numpy as np

from navtropy.alerts.watch import Watch
from navtropy.clicks.batch import page_key
from navtropy.config.alerts import AlertSettings
from navtropy.config.counts import CountSettings
from navtropy.counts.links import LinkTable
from navtropy.counts.pages import PageTable
from navtropy.sessions.shard import CLICK, Shard
from navtropy.simulation.traffic import traffic

SITE = "shop.example"


class Rig:
    def __init__(self, **settings):
        self.settings = AlertSettings(**settings)
        self.pages = PageTable(1_000_000, 2000)
        self.links = LinkTable(self.pages)
        self.shard = Shard(self.pages, CountSettings(), limited=False)
        self.watch = Watch(self.settings, self.pages, self.links)

    def number(self, paths, site=SITE):
        keys = np.array([page_key(site, path) for path in paths], np.uint64)
        return self.pages.admit(keys, [(site, path) for path in paths])

    def count(self, times, users, pages, until=None):
        """Yield transitions with their links, for clicks in time order on numbered pages."""
        clicks = np.empty(len(times), CLICK)
        clicks["time"], clicks["page"] = times, pages
        clicks["user"] = (users.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        for transitions in self.shard.count(clicks, int(times[-1]) if until is None else until):
            yield transitions, self.links.add(transitions)

    def feed(self, times, users, pages, until=None):
        for transitions, links in self.count(times, users, pages, until):
            self.watch.add(transitions, links)
        if until is not None:
            self.watch.advance(until)

    def play(self, scenario):
        numbers = self.number(scenario.shop.paths, scenario.site)
        for clicks in traffic(scenario):
            self.feed(clicks.times, clicks.users, numbers[clicks.pages])
        return self

    @property
    def alerts(self):
        return sorted(self.watch.view().alerts, key=lambda alert: alert.started)
