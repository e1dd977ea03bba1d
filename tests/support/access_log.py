"""A simulated access log through the reader, the sessions and the alerts."""

from dataclasses import replace

from navtropy.clicks.dictionary import PageDictionary
from navtropy.clicks.ordering import in_time_order
from navtropy.clicks.reader import ClickReader
from navtropy.config.settings import Settings
from navtropy.runtime.messages import OrderedClicks
from navtropy.runtime.pipeline import Pipeline
from navtropy.simulation.access.render import AccessRenderer
from navtropy.simulation.access.requests import Requests
from navtropy.simulation.access.traffic import requests
from navtropy.state.part import Part
from tests.support.alerting import alerts_of


class AccessRun:
    """Sessions differ only from an episode's start, so many runs can share one history."""

    def __init__(self, scenario, style="json", history=None):
        self.scenario, self._style, settings = scenario, style, Settings()
        self.pipeline = Pipeline(settings, live=True)
        self._reader = ClickReader(settings.input, bytes(16), name="access.log")
        self._time, self.losses = scenario.start, Requests()
        if history:
            self._time = history._time
            parts = history.pipeline.save().items()
            self.pipeline.restore({name: Part.from_bytes(part.to_bytes()) for name, part in parts})

    def branch(self, *episodes):
        return AccessRun(replace(self.scenario, episodes=episodes), self._style, self)

    def until(self, end):
        scenario = replace(self.scenario, duration=end - self.scenario.start)
        render = getattr(AccessRenderer(scenario), self._style)
        for some in requests(scenario, self._time):
            self.losses = Requests.merged([self.losses, Requests(losses=some.losses)])
            batch, pages = self._reader.read(render(some)), PageDictionary()
            rows = in_time_order(pages.number(batch))
            self.pipeline.aggregator.segments.learn(batch.segment_names)
            self.pipeline.count(OrderedClicks(rows, pages, int(rows["time"][-1])))
        self._time = end
        return self

    @property
    def alerts(self):
        return alerts_of(self.pipeline.aggregator.alerting)
