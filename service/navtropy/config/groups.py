"""The `[groups]` table."""

from typing import Annotated, Literal

from pydantic import Field, FilePath

from navtropy.config.section import Section

Coefficient = Annotated[float, Field(ge=1e-12, le=1e12)]


class GroupSettings(Section):
    method: Literal["kmeans", "threshold"] = "kmeans"
    """`kmeans` keeps only groups that pass a test; `threshold` is the paper's mean cosine."""
    vectors: Literal["interest", "views"] = "interest"
    """Compare users by long-run interest, or by plain view counts."""
    max_groups: int = Field(12, ge=2, le=50)
    """The most groups of users that a site may have."""
    min_share: float = Field(0.01, ge=0, le=0.5)
    """The smallest group, as a share of the users who viewed two pages or more."""
    threshold_scale: float = Field(1.0, gt=0, le=1e6)
    """For the `threshold` method, the multiple of the mean cosine that a member must pass."""
    links_file: FilePath | None = None
    """A CSV of links (`from`, `to` and optionally `site`) to use in place of the observed ones."""
    relevance: Coefficient | None = None
    """The paper's p1, the pull to stay on a viewed page. Unset, it is fitted to the site."""
    authority: Coefficient = 1.0
    """The paper's p2, the pull to follow a link."""
    hub: Coefficient = 1.0
    """The paper's p3, the pull to go back along a link."""
    novelty: Coefficient | None = None
    """The paper's p4, the pull to jump to any page. Unset, it is fitted to the site."""
