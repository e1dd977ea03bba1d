"""`navtropy test-alert`."""

from typing import Annotated

from typer import Argument, Option

from navtropy.commands.options import ConfigOption
from navtropy.errors import NavtropyError


def test_alert(
    url: Annotated[
        str | None,
        Argument(metavar="[URL]", help="Try this webhook in place of the configured receivers."),
    ] = None,
    keep_open: Annotated[
        bool, Option("--keep-open", help="Do not resolve it, so that a pager has time to ring.")
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Send a test alert, and then its end, to each receiver."""
    from navtropy.alerts.delivery.notifier import Notifier
    from navtropy.alerts.delivery.trial import send_trial
    from navtropy.config.settings import load_settings

    only = {} if url is None else {"webhooks": [url], "alertmanagers": [], "receivers": []}
    receivers = Notifier(load_settings(config, alerts=only).alerts).receivers
    if not receivers:
        raise NavtropyError("no receiver is configured: give a URL, or set alerts.webhooks")
    failed = []
    for receiver in receivers:
        if problem := send_trial(receiver, resolve=not keep_open):
            failed.append(f"{receiver.name} ({problem.reason})")
        else:
            print(f"{receiver.name} took the test alert", flush=True)
    if failed:
        raise NavtropyError(f"the test alert did not reach {', '.join(failed)}")
