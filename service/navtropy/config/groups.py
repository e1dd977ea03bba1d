"""The `[groups]` table."""

from navtropy.config.section import Section


class GroupSettings(Section):
    pass
