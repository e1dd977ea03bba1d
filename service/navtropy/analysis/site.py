"""All that is worked out from one site's counts."""

from navtropy.analysis.groups import GroupAnalysis
from navtropy.analysis.model import ModelAnalysis
from navtropy.config.settings import Settings
from navtropy.counts.view import SiteCounts
from navtropy.state.part import Part


class SiteAnalysis:
    """Each result is computed when first asked for, and kept."""

    def __init__(self, counts: SiteCounts, settings: Settings, groups: Part | None = None) -> None:
        """`groups` is the memory of the round before, which keeps the groups' ids."""
        self.counts, self.settings = counts, settings
        self.model = ModelAnalysis(counts, settings.model)
        self.groups = GroupAnalysis(counts, settings.groups, groups)
