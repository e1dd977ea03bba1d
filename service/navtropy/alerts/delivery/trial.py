"""A made-up alert, to see that a receiver takes messages and how they look."""

import secrets
from contextlib import closing
from datetime import UTC, datetime, timedelta

from navtropy.alerts.delivery.endpoint import Endpoint, Refusal
from navtropy.alerts.delivery.notice import Labels, Notice
from navtropy.alerts.delivery.receiver import Receiver
from navtropy.alerts.models import Alert


def send_trial(receiver: Receiver, *, resolve: bool) -> Refusal | None:
    """Tries once, at the lowest severity that the receiver takes."""
    now = datetime.now(UTC)
    alert = Alert(
        id=f"test-{secrets.token_hex(4)}",
        site=None,
        kind="transition",
        severity=receiver.min_severity,
        began=now,
        started=now,
        live=True,
        summary="This is a test alert from navtropy. Nothing is wrong.",
    )
    firing = Notice(alert=alert, labels=Labels.of(alert), since=now)
    # Alertmanager passes on no alert that ends before its `group_wait`, so the end is dated later.
    end = {"alert": alert.model_copy(update={"ended": now}), "until": now + timedelta(minutes=2)}
    with closing(Endpoint(receiver.format)) as endpoint:
        problem = endpoint.post(receiver.format.body(firing))
        if resolve and not problem:
            return endpoint.post(receiver.format.body(firing.model_copy(update=end)))
        return problem
