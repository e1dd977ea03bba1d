"""The `[input]` table."""

from navtropy.config.section import Section


class InputSettings(Section):
    pass
