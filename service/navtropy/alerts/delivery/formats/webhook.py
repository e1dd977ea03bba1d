"""The whole alert, for a program of the user's own."""

from navtropy.alerts.delivery.formats.base import Format
from navtropy.alerts.delivery.formats.slack import slack_text
from navtropy.alerts.delivery.notice import Notice


class Webhook(Format):
    def body(self, notice: Notice) -> object:
        link = self.link(notice)
        return {
            "status": notice.status,
            "alert": notice.alert.model_dump(mode="json"),
            "url": link,
            # A URL that we do not know may be a self-hosted chat, which shows this key alone.
            "text": slack_text(notice, link),
        }
