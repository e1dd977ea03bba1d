"""The `[model]` table."""

from navtropy.config.section import Section


class ModelSettings(Section):
    pass
