"""An Adaptive Card for Microsoft Teams, by a Workflows webhook or by an older connector."""

import re

from navtropy.alerts.delivery import wording
from navtropy.alerts.delivery.formats.base import Format
from navtropy.alerts.delivery.notice import Notice

_COLOURS = {"critical": "attention", "warning": "warning", "info": "default"}


class Teams(Format):
    known_urls = r"[\w.-]+\.(api\.powerplatform|webhook\.office)\.com/"

    def body(self, notice: Notice) -> object:
        headline, *details = wording.lines(notice)
        colour = "good" if notice.until else _COLOURS[notice.alert.severity]
        link = self.link(notice)
        button = {"type": "Action.OpenUrl", "title": wording.LINK_TEXT, "url": link}
        card = {
            "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
            "type": "AdaptiveCard",
            "version": "1.2",
            "body": [
                _paragraph(headline, weight="bolder", color=colour),
                *map(_paragraph, details),
            ],
            "actions": [button] if link else [],
        }
        attachment = {
            "contentType": "application/vnd.microsoft.card.adaptive",
            "contentUrl": None,
            "content": card,
        }
        return {"type": "message", "attachments": [attachment]}

    def status(self, status: int, answer: str) -> int:
        """A connector answers 200 and puts the real status in the text."""
        hidden = re.search(r"returned HTTP error (\d{3})", answer)
        return int(hidden[1]) if hidden else status


def _paragraph(text: str, **style: str) -> dict[str, object]:
    """A TextRun is plain text, whereas a TextBlock would read Markdown."""
    return {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text, **style}]}
