"""Discord's Execute Webhook."""

from navtropy.alerts.delivery import wording
from navtropy.alerts.delivery.formats.base import Format
from navtropy.alerts.delivery.notice import Notice
from navtropy.config.receivers import ReceiverSettings

_MAX_CONTENT = 2000
_SUPPRESS_EMBEDS = 1 << 2


class Discord(Format):
    known_urls = r"(\w+\.)?discord(app)?\.com/api/(v\d+/)?webhooks/"

    def __init__(self, settings: ReceiverSettings, dashboard: str | None) -> None:
        super().__init__(settings, dashboard)
        # With `/slack` at its end, the URL would want Slack's format, and allow mentions.
        # Without `wait`, Discord answers success even for a message that it does not save.
        path = self.url.path.removesuffix("/slack")
        self.url = self.url.copy_with(path=path).copy_set_param("wait", "true")

    def body(self, notice: Notice) -> object:
        lines = [wording.inert(line) for line in wording.lines(notice)]
        if link := self.link(notice):
            lines.append(f"[{wording.LINK_TEXT}]({link})")
        while _length("\n".join(lines)) > _MAX_CONTENT:
            lines.remove(max(lines, key=len))
        return {
            "content": "\n".join(lines),
            "allowed_mentions": {"parse": []},
            "flags": _SUPPRESS_EMBEDS,
        }


def _length(text: str) -> int:
    """In UTF-16 units, the larger of the ways to count characters."""
    return len(text.encode("utf-16-le")) // 2
