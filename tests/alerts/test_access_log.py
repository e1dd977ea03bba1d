"""Events in an access log with Referers, statuses and browsers: each gets its own kind of alert."""

import pytest

from navtropy.simulation.access.scenario import AccessScenario
from navtropy.simulation.scenario import MONDAY, Episode
from navtropy.times import DAY, HOUR, from_datetime
from tests.support.access_log import AccessRun
from tests.support.alerting import pushed

START = MONDAY + DAY + 12 * HOUR


@pytest.fixture(scope="module")
def history():
    return AccessRun(AccessScenario(seed=1, sessions_per_day=8000, script_call=True)).until(START)


def play(history, *kinds, hours=3):
    episodes = (Episode(kind, START, 9 * HOUR) for kind in kinds)
    return history.branch(*episodes).until(START + hours * HOUR)


@pytest.mark.parametrize(
    ("kind", "page", "segment", "words"),
    [
        ("post-500", "/checkout/payment", None, "POST /checkout/payment answers 500"),
        ("link-404", "/", None, "A link on / leads to a 404 at /daels"),
        ("redirect-loop", "/", None, "redirect loop at /account"),
        ("dead-button-iphone", "/cart", "iPhone", "iPhone only: /cart → /checkout fell"),
        ("dead-button-release", "/cart", "release 2.5.0", "/cart → /checkout fell"),
        ("dead-template", "/products/*", None, "/products/* → /cart fell"),
    ],
)
def test_a_fault_is_one_alert_with_its_place_cause_and_cost(history, kind, page, segment, words):
    run = play(history, kind)
    [alert] = pushed(run.alerts)
    assert (alert.severity, alert.page, alert.segment) == ("critical", page, segment)
    assert words in alert.summary
    lost = run.losses.lost_times(kind)
    assert (lost < from_datetime(alert.started)).sum() <= (8 if alert.errors else 25)
    assert alert.visitors_lost == pytest.approx(len(lost), rel=0.3)


def test_campaigns_and_robots_page_nobody(history):
    kinds = "newsletter", "viral", "stories", "scraper", "walker", "scanner", "new-script"
    assert pushed(play(history, *kinds, hours=7).alerts) == []


def test_accepting_a_rename_leaves_a_broken_payment_open(history):
    run = play(history, "rename", "post-500", hours=1)
    rename, payment = sorted(run.alerts, key=lambda alert: alert.severity, reverse=True)
    assert (rename.severity, payment.severity) == ("info", "critical")
    assert "/basket" in rename.summary
    assert run.pipeline.aggregator.alerting.accept(rename.id)
    alerts = run.until(START + 6 * HOUR).alerts
    assert {a.id: a.accepted for a in alerts if a.ended} == {rename.id: True}
    assert [alert.id for alert in alerts if not alert.ended] == [payment.id]
