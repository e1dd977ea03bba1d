"""Made-up alerts, and a Notifier to offer them to."""

import contextlib
from datetime import UTC, datetime, timedelta

from navtropy.alerts.delivery.notifier import Notifier
from navtropy.alerts.models import Alert, Marker
from navtropy.config.alerts import AlertSettings
from navtropy.state.part import Part
from tests.support.processes import wait_for

THEN = datetime(2026, 1, 6, 14, 2, tzinfo=UTC)
OPEN = Alert(
    id="a",
    site="shop",
    kind="transition",
    severity="critical",
    page="/pay",
    began=THEN,
    started=THEN,
    live=True,
    summary="POST /pay answers 500. /pay → /thanks fell from 84% to 2%.",
    visitors_lost=40,
    markers=(Marker(id="m", text="deploy 4f2a", time=THEN - timedelta(minutes=3)),),
)
ENDED = OPEN.model_copy(update={"ended": THEN + timedelta(minutes=19)})


def changed(alert=OPEN, **fields):
    return alert.model_copy(update=fields)


@contextlib.contextmanager
def started(saved=None, **settings):
    notifier = Notifier(AlertSettings(**settings))
    if saved:
        notifier.restore(Part.from_bytes(saved.to_bytes()))
    notifier.start()
    try:
        yield notifier
    finally:
        notifier.stop()


def deliver(notifier, *alerts):
    notifier.offer(alerts)
    wait_for(lambda: not any(receiver.waiting for receiver in notifier.receivers))
