"""The `[kafka]` table."""

from navtropy.config.section import Section


class KafkaSettings(Section):
    pass
