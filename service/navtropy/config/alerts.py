"""The `[alerts]` table."""

from navtropy.config.section import Section


class AlertSettings(Section):
    pass
