"""Pages that new rules split must not look like broken links."""

from navtropy.runtime.results import CheckpointStatus
from navtropy.runtime.single_process import LocalTask
from navtropy.simulation.render import Renderer
from navtropy.simulation.scenario import Scenario
from navtropy.simulation.traffic import traffic
from navtropy.times import DAY, HOUR
from tests.support.feeding import through_bytes
from tests.support.topics import opener, settings_with


def test_new_rules_raise_no_alert():
    shop, streams = Scenario(sessions_per_day=5000, duration=3 * DAY), {"log": []}
    *before, after = map(Renderer(shop).json, traffic(shop))
    merging = {"rules": [{"match": "/(checkout|garden)/.*", "page": r"/\1"}]}
    saved = {}
    for rules, lines in ((merging, b"".join(before)), ({}, after)):
        task = LocalTask(settings_with(rules), opener(streams), saved)
        streams["log"].append(lines)
        task.step(CheckpointStatus())
        saved = through_bytes(task.checkpoint().parts)
    view = task.pipeline.aggregator.alerting.view()
    assert view.clock > shop.end - HOUR and not view.alerts
