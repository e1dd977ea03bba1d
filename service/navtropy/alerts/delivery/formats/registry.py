"""The formats by name, and which one a URL asks for."""

import re

from navtropy.alerts.delivery.formats.alertmanager import Alertmanager
from navtropy.alerts.delivery.formats.base import Format
from navtropy.alerts.delivery.formats.discord import Discord
from navtropy.alerts.delivery.formats.pagerduty import PagerDuty
from navtropy.alerts.delivery.formats.slack import Slack
from navtropy.alerts.delivery.formats.teams import Teams
from navtropy.alerts.delivery.formats.webhook import Webhook
from navtropy.config.receivers import FormatName, ReceiverSettings

FORMATS: dict[FormatName, type[Format]] = {
    "slack": Slack,
    "teams": Teams,
    "discord": Discord,
    "pagerduty": PagerDuty,
    "alertmanager": Alertmanager,
    "webhook": Webhook,
}


def format_name(settings: ReceiverSettings) -> FormatName:
    if settings.format:
        return settings.format
    if settings.key:
        return "pagerduty"
    url = settings.url.get_secret_value()
    for name, kind in FORMATS.items():
        if kind.known_urls and re.match(kind.known_urls, f"{url.host}{url.path}"):
            return name
    return "webhook"
