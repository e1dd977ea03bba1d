"""What a reader on another thread needs to know of each page, beside its counts."""

from dataclasses import dataclass

from navtropy.arrays import Ids, Ints, Mask


@dataclass(frozen=True)
class PageTraits:
    public: Mask
    """Whether several users have seen it."""
    families: Ids
    """An index into `family_names`, or a negative number."""
    family_names: list[str]

    def __getitem__(self, pages: Ints) -> "PageTraits":
        return PageTraits(self.public[pages], self.families[pages], self.family_names)
