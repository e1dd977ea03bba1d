"""What is said about groups, in `analyze --json` and the API."""

from pydantic import BaseModel, ConfigDict


class Result(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class MarkerPage(Result):
    """A page that sets a group apart."""

    page: str
    share: float
    """Of the group's users, those who viewed it."""
    others: float
    """The same share among all other users."""


class UserGroup(Result):
    id: int
    size: int
    """Users; scaled up from the sample where the service keeps one."""
    share: float
    entropy: float | None
    """Of the members' transitions together, in bits per transition."""
    pages: list[MarkerPage]


class PageGroup(Result):
    id: int
    size: int
    """Pages."""
    user_groups: list[int]
    """The groups of users who frequent these pages."""
    pages: list[str]
    """The most viewed."""


class GroupSummary(Result):
    user_groups: list[UserGroup]
    """Largest first. Empty when the site has no clear groups."""
    page_groups: list[PageGroup]


class ScoredPage(Result):
    page: str
    score: float


class GroupTrail(Result):
    pages: list[str]
    probability: float


class UserGroupDetail(UserGroup):
    clicks_per_user: float
    rank: list[ScoredPage]
    """The group's own page rank."""
    trails: list[GroupTrail]


class Groups(Result):
    user_groups: list[UserGroupDetail]
    page_groups: list[PageGroup]
    ungrouped: int
    """Users whose views point to no group."""
    mean_user_cosine: float | None
    """The paper's threshold (4-1), between users."""
    mean_page_cosine: float | None


class RelatedPages(Result):
    page: str
    group: int | None
    related: list[ScoredPage]
    """Scored by the cosine between the two pages' rows of the URL × user matrix."""


class SimilarUser(Result):
    key: str
    """An opaque hash, in hexadecimal."""
    similarity: float
    group: int | None


class UserGroups(Result):
    group: int | None
    interests: list[ScoredPage]
    """The largest entries of the user's exact interest vector."""
    similar_users: list[SimilarUser]
    recommended: list[ScoredPage]
    """Unseen pages, scored by the weighted share of similar users who viewed them."""
