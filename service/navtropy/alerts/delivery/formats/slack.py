"""Slack's incoming webhooks, which Mattermost, Rocket.Chat and Google Chat also understand."""

from html import escape

from navtropy.alerts.delivery import wording
from navtropy.alerts.delivery.formats.base import Format
from navtropy.alerts.delivery.notice import Notice


class Slack(Format):
    known_urls = r"hooks\.slack(-gov)?\.com/services/|chat\.googleapis\.com/"

    def body(self, notice: Notice) -> object:
        # Google Chat refuses a message with any key that it does not know.
        return {"text": slack_text(notice, self.link(notice))}


def slack_text(notice: Notice, link: str | None) -> str:
    """Slack reads `<...>` as a mention or a link, and asks that `&`, `<` and `>` be escaped."""
    lines = [escape(wording.inert(line), quote=False) for line in wording.lines(notice)]
    if link:
        lines.append(f"<{escape(link, quote=False)}|{wording.LINK_TEXT}>")
    return "\n".join(lines)
