"""What a chain answers with, by page name. The notebook and the HTTP API share these."""

from pydantic import BaseModel, ConfigDict


class Result(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, defer_build=True)


class PageResult(Result):
    page: str
    rank: float | None
    """The page's stationary probability: its share of all views."""
    entropy: float | None
    """Bits of choice in the step that leaves it."""
    entropy_share: float | None
    """Its part of the chain's entropy. With that of `(outside)`, these sum to 1."""
    departures: int | None = None
    converged: bool | None = None
    """Whether it has enough departures for the Hoeffding check."""
    settling_departures: int | None = None
    """Equation 17."""


class TrailResult(Result):
    pages: list[str]
    probability: float
    log2_probability: float | None
    """None for an impossible trail."""
    typical: bool | None


class Opening(Result):
    pages: list[str]
    sessions: int


class Openings(Result):
    length: int
    sessions: int
    """All that were counted. On a very large site they are a sample."""
    openings: list[Opening]


class NextPage(Result):
    page: str
    """`(outside)` is the end of the session."""
    probability: float


class Prediction(Result):
    context: list[str]
    """The end of the history that the model used."""
    evidence: int | None
    """Transitions counted after that context."""
    next: list[NextPage]


class GoalPage(Result):
    page: str
    chance: float
    clicks: float | None


class Goal(Result):
    goal: str
    chance: float | None
    """That a session reaches the goal."""
    clicks: float | None
    """The mean number of clicks up to and including the goal, in the sessions that reach it."""
    pages: list[GoalPage] = []
    """The same from each page on, highest rank first."""


class Bounds(Result):
    """Of the chain with `(outside)` eliminated. A periodic chain has no β, and so no bounds."""

    pages: int
    beta: int | None
    eta: float | None
    trace: float
    """Of the fundamental matrix."""
    longest_first_passage: float
    visit_bound: float | None
    """Bound 8."""
    tour_bound: float | None
    """Bound 9, in clicks."""
    link_clicks: float | None
    """Bound 11: clicks that fix the frequency of any one link."""
    chain_clicks: float | None
    """That times the number of links."""
    settling_clicks: float | None
    """The largest value of equation 17, times bound 9."""


class Convergence(Result):
    converged: bool
    covered: float | None
    """The share of transitions that leave pages which pass the Hoeffding check."""
    departures_needed: int
    """For a page to pass."""
    clicks_needed: int | None
    """About how many more it takes to converge, if traffic keeps its shape."""
    settling_clicks: int | None
    """The largest value of equation 17, times the shortest tour: one click a page."""
    bias: float | None
    """Bits by which the entropy is expected to read low. Too small where many links are unseen."""
    error: float | None
    """The 95th percentile of that error, from its chi-squared law."""


class ClonedModel(Result):
    order: int
    """The most pages that any state remembers."""
    states: int
    clones: int
    entropy: float | None
    log_loss: float | None
    """Bits per transition on held-out sessions."""
    first_order_log_loss: float | None
    log_loss_error: float | None = None
    """Their least standard error: each service draws its own held-out sessions, as files do."""


class CloneResult(Result):
    page: str
    after: list[str]
    """The pages before it, oldest first; `(outside)` is the start of the session."""
    to: str
    share: float
    usual_share: float
    visits: int
    sentence: str


class ModelSummary(Result):
    entropy_interval: tuple[float, float] | None
    entropy_reduced: float | None
    convergence: Convergence
    model: ClonedModel
    goals: list[Goal]


class UserModel(Result):
    transitions: int
    """The size of the sample behind the user's entropy."""
    typical_trail_probability: float | None
    """Of a typical trail of five pages."""
    convergence: Convergence
    top_pages: list[PageResult]
    prediction: Prediction
    """From the site's model and the user's last pages; the entry page once the session is over."""
