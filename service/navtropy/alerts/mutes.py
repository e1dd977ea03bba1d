"""A mute keeps the alerts on a page or family from being pushed, for a time."""

from datetime import datetime, timedelta
from fnmatch import fnmatchcase

from navtropy.alerts.models import Alert, Model

LONGEST = timedelta(days=30)
MAX_MUTES = 1000


class Mute(Model):
    """Its times are the wall clock's, as they are a promise to a person."""

    id: str
    page: str
    """`*` stands for any text. Alone, it also covers alerts that are on no one page."""
    site: str | None = None
    """None for all sites."""
    reason: str | None = None
    created: datetime
    until: datetime

    def covers(self, alert: Alert) -> bool:
        """Never an alert about navtropy itself, which has no site, or one that ended earlier."""
        if alert.site is None or self.site not in (None, alert.site):
            return False
        if alert.ended and alert.ended < self.created:
            return False
        return matches(alert.page or "", self.page)


def matches(page: str, pattern: str) -> bool:
    """Only `*` is special, as pages may hold brackets and question marks."""
    return fnmatchcase(page, pattern.replace("[", "[[]").replace("?", "[?]"))
