"""The `[model]` table."""

from pydantic import Field

from navtropy.config.section import Section


class ModelSettings(Section):
    order: int = Field(default=3, ge=1, le=5)
    """The most pages that a clone may remember, its own included; 1 turns cloning off."""
    gamma: float = Field(default=0.01, ge=0, lt=1)
    """How far a history must move a link's probability, beyond chance, to earn a clone."""
    delta: float = Field(default=0.05, ge=0.0001, lt=1)
    """A page has converged when each of its links' probabilities is known to within this."""
    risk: float = Field(default=0.05, ge=1e-12, lt=1)
    """The chance allowed that a converged page's link is further off than `delta`."""
    coverage: float = Field(default=0.9, gt=0, le=1)
    """A site has converged when this share of its transitions leave converged pages."""
    tolerance: float = Field(default=0.25, ge=0.0001, le=32)
    """Bits per step within which a trail counts as typical; also the ε of equation 17."""
    goals: tuple[str, ...] = Field(default=(), max_length=20)
    """Pages, such as `/thanks`, for which the chance of getting there is published."""
