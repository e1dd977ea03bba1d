"""The first paper's results for one site, as the API, the metrics and the report show them."""

from functools import cached_property

import numpy as np

from navtropy.analysis import results
from navtropy.analysis.chain import TRAIL_LENGTH
from navtropy.analysis.observed import ObservedChain
from navtropy.analysis.results import ModelSummary, UserModel
from navtropy.config.model import ModelSettings
from navtropy.counts.view import SiteCounts, UserCounts
from navtropy.markov.chain.entropy import typical_log2_probability
from navtropy.markov.chain.rank import highest
from navtropy.markov.tables import OUTSIDE_STATE, Counts

GOAL_PAGES = 1000
"""How many of the top pages keep their figures for each configured goal."""

__all__ = ["ModelAnalysis", "ModelSummary", "UserModel"]


class ModelAnalysis(ObservedChain):
    """Nothing is computed until it is asked for; `summary` leaves every later answer quick."""

    def __init__(self, counts: SiteCounts, settings: ModelSettings) -> None:
        super().__init__(counts.pages, counts.links, counts.histories, settings)
        self._counts = counts

    def summary(self) -> ModelSummary:
        return ModelSummary(
            entropy_interval=self.entropy_interval,
            entropy_reduced=self.entropy_reduced,
            convergence=self.convergence,
            model=self.model,
            goals=self.goals(limit=0),
        )

    def goals(self, limit: int = 10) -> list[results.Goal]:
        """The configured goals. One that this site has never shown has no figures."""
        return [goal.model_copy(update={"pages": goal.pages[:limit]}) for goal in self._goals]

    def public_pages(self, limit: int) -> list[results.PageResult]:
        """Of the pages that several users have seen, those that add the most entropy."""
        public = self._counts.traits.public if self._counts.traits else False
        shares = self._entropy_shares * (self.ranks > 0) * public
        return [self._page(state) for state in highest(shares, limit)]

    def user(self, user: UserCounts, limit: int = 5) -> UserModel:
        """The user's own chain, built over just the pages that they saw."""
        links = user.links
        ends = np.concatenate([[OUTSIDE_STATE], links.sources, links.targets])
        states, renumbered = np.unique(ends, return_inverse=True)
        counts = Counts((links.counts, np.split(renumbered[1:], 2)), (len(states), len(states)))
        own = ObservedChain([self.names[state] for state in states], counts, None, self.settings)
        # An open session has no trail while it is on a page newer than this analysis.
        history = user.trail if user.session_open else [OUTSIDE_STATE]
        return UserModel(
            transitions=int(links.counts.sum()),
            typical_trail_probability=None
            if user.entropy is None
            else 2 ** typical_log2_probability(user.entropy, TRAIL_LENGTH),
            convergence=own.convergence,
            top_pages=own.pages(limit),
            prediction=self._predict(history, limit)
            if history
            else results.Prediction(context=[], evidence=0, next=[]),
        )

    @cached_property
    def _states(self) -> dict[str, int]:
        return self._counts.states

    @cached_property
    def _goals(self) -> list[results.Goal]:
        return [
            self.goal(page, GOAL_PAGES)
            if self._states.get(page)
            else results.Goal(goal=page, chance=None, clicks=None)
            for page in dict.fromkeys(self.settings.goals)
        ]
