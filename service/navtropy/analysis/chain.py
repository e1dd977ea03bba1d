"""A navigation chain with named pages: what the service and a notebook both put questions to."""

import math
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Literal, TypeVar

import numpy as np
from scipy import sparse

from navtropy.analysis import results
from navtropy.arrays import Floats
from navtropy.config.model import ModelSettings
from navtropy.errors import NavtropyError
from navtropy.markov.chain import trails as search
from navtropy.markov.chain.convergence import settling_departures
from navtropy.markov.chain.entropy import page_entropies
from navtropy.markov.chain.flow import departures, probabilities, ratio
from navtropy.markov.chain.fundamental import MAX_PAGES, Fundamental
from navtropy.markov.chain.goals import reach
from navtropy.markov.chain.rank import highest
from navtropy.markov.chain.reduction import reduced_entropy, reduced_matrix
from navtropy.markov.cloning.clones import Clones
from navtropy.markov.cloning.prediction import predict
from navtropy.markov.tables import OUTSIDE_STATE, Counts

TRAIL_LENGTH = 5
MAX_TRAIL_LENGTH = 20

PageList = TypeVar("PageList", bound=Iterable[Hashable])
PageOrder = Literal["rank", "entropy_share"]


class UnknownPageError(NavtropyError):
    pass


def listed(pages: PageList) -> PageList:
    """Text would pass for a list of one-letter pages."""
    if isinstance(pages, str):
        raise NavtropyError(f"expected a list of pages, not the text {pages[:80]!r}")
    return pages


class NamedChain:
    """It never changes, and computes each answer when it is first asked for."""

    def __init__(
        self, names: list[str], links: Counts, visits: Floats, settings: ModelSettings
    ) -> None:
        """`visits` is in proportion to the stationary distribution, or all 0 if there is none."""
        self.names, self.links, self.settings = names, links, settings
        self._visits = visits

    def __repr__(self) -> str:
        return f"<Chain of {len(self.names) - 1} pages, entropy {self.entropy}>"

    def state(self, page: Hashable) -> int:
        """The page's place in `names`, and in every array that is by state."""
        if (state := self._states.get(str(page))) is None:
            raise UnknownPageError(f"no page is named {str(page)[:200]!r}")
        return state

    @cached_property
    def transitions(self) -> sparse.csr_array:
        """The matrix P, by state."""
        return probabilities(self.links)

    @cached_property
    def ranks(self) -> Floats:
        """By state: the stationary distribution over pages, with 0 for `(outside)`."""
        views = np.concatenate([[0], self._visits[1:]])
        return ratio(views, views.sum())

    @cached_property
    def entropy(self) -> float | None:
        """Bits per transition, entries and exits included."""
        total = self._visits.sum()
        return float(self._visits @ self._page_entropies / total) if total else None

    @cached_property
    def entropy_reduced(self) -> float | None:
        """Bits per click, with `(outside)` eliminated."""
        return reduced_entropy(self.transitions, self.ranks)

    def page(self, page: Hashable) -> results.PageResult:
        return self._page(self.state(page))

    def pages(self, limit: int = 10, by: PageOrder = "rank") -> list[results.PageResult]:
        """The most viewed pages, or by `entropy_share` those where visitors are most lost."""
        if by not in ("rank", "entropy_share"):
            raise NavtropyError("pages can be ordered by 'rank' or by 'entropy_share'")
        values = self.ranks if by == "rank" else self._entropy_shares * (self.ranks > 0)
        return [self._page(state) for state in highest(values, limit)]

    def trail(self, pages: Sequence[Hashable], entry: bool = True) -> results.TrailResult:
        """The chance that a session opens with these pages, or without `entry` follows them."""
        states = tuple(map(self.state, listed(pages)))
        if not states:
            raise NavtropyError("a trail needs at least one page")
        walk = (OUTSIDE_STATE, *states) if entry and states[0] != OUTSIDE_STATE else states
        trail = search.Trail(states, search.log2_probability(self.transitions, walk))
        return self._trail(trail, steps=len(walk) - 1)

    def trails(
        self,
        length: int = TRAIL_LENGTH,
        start: Hashable | None = None,
        end: Hashable | None = None,
        typical: bool = False,
        limit: int = 10,
    ) -> list[results.TrailResult]:
        """The likeliest, or typical, trails of `length` pages, from entry or else from `start`."""
        if not 1 <= length <= MAX_TRAIL_LENGTH:
            raise NavtropyError(f"a trail's length must be from 1 to {MAX_TRAIL_LENGTH}")
        first, last = (None if page is None else self.state(page) for page in (start, end))
        if not typical:
            found = search.likeliest_trails(self.transitions, length, limit, first, last)
        elif self.entropy is None:
            found = []
        else:
            found = search.typical_trails(
                self.transitions, length, self.entropy, self.settings.tolerance, limit, first, last
            )
        return [self._trail(trail, steps=length - (start is not None)) for trail in found]

    def predict(self, history: Sequence[Hashable], limit: int = 5) -> results.Prediction:
        """The next page after `history`, oldest first. With no history, the entry page."""
        states: list[int] = []
        for page in listed(history)[-self.settings.order : -1]:
            known = self._states.get(str(page))
            states = [] if known is None else [*states, known]
        return self._predict([*states, self.state(history[-1])] if len(history) else [], limit)

    def goal(self, page: Hashable, limit: int = 10, origin: Hashable | None = None) -> results.Goal:
        """The chance of reaching `page`: in a session, and from `origin` or the top pages."""
        goal = self.state(page)
        # Pages of rank 0, such as those of a chain with no stationary distribution, come last.
        top = [state + 1 for state in highest(self.ranks[1:] + 1, limit)]
        if goal == OUTSIDE_STATE:
            raise NavtropyError("a goal must be a page, not the end of the session")
        if (found := reach(self.transitions, goal)) is None:
            return results.Goal(goal=self.names[goal], chance=None, clicks=None)
        session, *pages = (
            results.GoalPage(
                page=self.names[state],
                chance=found.chances[state],
                clicks=None if math.isnan(found.clicks[state]) else found.clicks[state],
            )
            for state in (OUTSIDE_STATE, *(top if origin is None else [self.state(origin)]))
        )
        return results.Goal(
            goal=self.names[goal], chance=session.chance, clicks=session.clicks, pages=pages
        )

    @cached_property
    def fundamental(self) -> Fundamental | None:
        """Of the reduced chain, over `ranked_pages`. None if there are none, or over 300."""
        (states,) = np.nonzero(self.ranks)
        if not 0 < len(states) <= MAX_PAGES:
            return None
        return Fundamental(reduced_matrix(self.transitions, states), self.ranks[states])

    @property
    def ranked_pages(self) -> list[str]:
        """The pages that visitors keep coming back to: all but the transient ones."""
        return [self.names[state] for state in np.flatnonzero(self.ranks)]

    def bounds(self, epsilon: float = 0.01, risk: float = 0.05) -> results.Bounds | None:
        """The paper's bounds; `epsilon` and `risk` are those of bound 11."""
        if not (0 < epsilon < 1 and 0 < risk < 1):
            raise NavtropyError("epsilon and risk must lie between 0 and 1")
        if (small := self.fundamental) is None:
            return None
        clicks, tour = small.deviation_clicks(epsilon, risk), small.tour_bound
        settling = settling_departures(Counts(small.transitions), self.settings.tolerance).max()
        return results.Bounds(
            pages=len(small.stationary),
            beta=small.beta,
            eta=small.eta,
            trace=small.matrix.trace(),
            longest_first_passage=small.first_passage.max(),
            visit_bound=small.visit_bound,
            tour_bound=tour,
            link_clicks=clicks,
            chain_clicks=clicks and clicks * np.count_nonzero(small.transitions),
            settling_clicks=tour and tour * settling,
        )

    @cached_property
    def _states(self) -> dict[str, int]:
        return {page: state for state, page in enumerate(self.names)}

    @cached_property
    def _departures(self) -> Floats:
        return departures(self.links)

    @cached_property
    def _page_entropies(self) -> Floats:
        return page_entropies(self.links)

    @cached_property
    def _entropy_shares(self) -> Floats:
        parts = self._visits * self._page_entropies
        return ratio(parts, parts.sum())

    @property
    def _clones(self) -> Clones | None:
        return None

    def _page(self, state: int) -> results.PageResult:
        return results.PageResult(
            page=self.names[state],
            rank=self.ranks[state] if self._visits.any() else None,
            entropy=self._page_entropies[state] if self._departures[state] else None,
            entropy_share=self._entropy_shares[state] if self.entropy else None,
        )

    def _trail(self, trail: search.Trail, steps: int) -> results.TrailResult:
        bits, entropy = trail.log2_probability, self.entropy
        return results.TrailResult(
            pages=[self.names[state] for state in trail.states],
            probability=2**bits,
            log2_probability=bits if math.isfinite(bits) else None,
            typical=None
            if entropy is None or not steps
            else search.is_typical(bits, steps, entropy, self.settings.tolerance),
        )

    def _evidence(self, transitions: float) -> int | None:
        return None

    def _predict(self, history: list[int], limit: int) -> results.Prediction:
        history = history or [OUTSIDE_STATE]
        forecast = predict(self.links, self._clones, history)
        chances = forecast.probabilities
        return results.Prediction(
            context=[self.names[state] for state in history[-forecast.remembered :]],
            evidence=self._evidence(forecast.evidence),
            next=[
                results.NextPage(page=self.names[forecast.targets[top]], probability=chances[top])
                for top in highest(chances, limit)
            ],
        )
