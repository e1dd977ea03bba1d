"""The `[counts]` table."""

from pydantic import Field

from navtropy.config.section import Section
from navtropy.times import MINUTE


class CountSettings(Section):
    session_minutes: float = Field(30, gt=0, le=1440)
    """A longer gap between a user's clicks starts a new session."""
    min_user_clicks: int = Field(5, ge=2)
    """Users with fewer clicks stay out of the mean and the distribution of user entropy."""
    max_sites: int = Field(2_000, ge=1, le=20_000)
    """Further sites are counted as the site `(other)`."""
    max_pages: int = Field(500_000, ge=1, le=1_000_000)
    """Across all sites. Further pages are counted as their site's `(other)`."""
    max_links: int = Field(5_000_000, ge=100)
    """Past this many distinct links, the service folds cold and rare pages into `(other)`."""
    max_histories: int = Field(1_000_000, ge=100)
    """Past this many, rare histories are shortened and sessions are sampled."""
    max_steps: int = Field(500_000, ge=0)
    """How many of the latest steps between pages are kept for `compare`, at 28 bytes each."""
    max_users: int = Field(2_000_000, ge=1)
    """Past this many, the service forgets the users who have been idle longest."""
    max_open_sessions: int = Field(1_000_000, ge=1)
    """Past this many, the service ends the session that has been idle longest."""
    max_user_bytes: int = Field(131_072, ge=64)
    """In the service, a user's own counts stop when they fill this (8 bytes a link or page)."""
    max_user_memory_mb: int = Field(512, ge=1)
    """Past this much for all users' counts, the service forgets those idle longest."""
    user_idle_days: float = Field(30, gt=0)
    """The service forgets a user after this long without a click."""

    @property
    def timeout(self) -> int:
        return int(self.session_minutes * MINUTE)
