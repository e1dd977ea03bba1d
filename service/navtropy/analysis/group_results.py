"""What is said about groups, in `analyze --json` and the API."""

from pydantic import BaseModel, ConfigDict


class GroupResult(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class MarkerPage(GroupResult):
    """A page that sets a group apart."""

    page: str
    share: float
    """Of the group's users, those who viewed it."""
    others: float
    """The same share among all other users."""


class UserGroup(GroupResult):
    id: int
    size: int
    """Users; scaled up from the sample where the service keeps one."""
    share: float
    entropy: float | None
    """Of the members' transitions together, in bits per transition."""
    pages: list[MarkerPage]


class PageGroup(GroupResult):
    id: int
    size: int
    """Pages."""
    user_groups: list[int]
    """The groups of users who frequent these pages."""
    pages: list[str]
    """The most viewed."""


class GroupSummary(GroupResult):
    user_groups: list[UserGroup]
    """Largest first. Empty when the site has no clear groups."""
    page_groups: list[PageGroup]


class ScoredPage(GroupResult):
    page: str
    score: float


class GroupTrail(GroupResult):
    pages: list[str]
    probability: float


class UserGroupDetail(UserGroup):
    clicks_per_user: float
    rank: list[ScoredPage]
    """The group's own page rank."""
    trails: list[GroupTrail]


class Groups(GroupResult):
    user_groups: list[UserGroupDetail]
    page_groups: list[PageGroup]
    ungrouped: int
    """Users whose views point to no group."""
    mean_user_cosine: float | None
    """The paper's threshold (4-1), between users."""
    mean_page_cosine: float | None


class RelatedPages(GroupResult):
    page: str
    group: int | None
    related: list[ScoredPage]
    """Scored by the cosine between the two pages' rows of the URL × user matrix."""


class SimilarUser(GroupResult):
    key: str
    """An opaque hash, in hexadecimal."""
    similarity: float
    group: int | None


class UserGroups(GroupResult):
    group: int | None
    interests: list[ScoredPage]
    """The largest entries of the user's exact interest vector."""
    similar_users: list[SimilarUser]
    recommended: list[ScoredPage]
    """Unseen pages, scored by the weighted share of similar users who viewed them."""
