"""A chain learned from counts, which can also say how sure it is and what it remembers."""

import math
from functools import cached_property

import numpy as np
from scipy import sparse

from navtropy.analysis import results
from navtropy.analysis.chain import NamedChain
from navtropy.analysis.clone_words import describe
from navtropy.arrays import Floats
from navtropy.config.model import ModelSettings
from navtropy.markov.chain.convergence import coverage, departures_needed, settling_departures
from navtropy.markov.chain.error import Misfit, misfit, sampling_error
from navtropy.markov.chain.flow import departures, probabilities, with_sessions_ended
from navtropy.markov.chain.interval import entropy_interval
from navtropy.markov.chain.openings import commonest_openings, sessions_counted
from navtropy.markov.chain.rank import rank
from navtropy.markov.cloning.automaton import Automaton
from navtropy.markov.cloning.clones import Clones, Cloning, clone
from navtropy.markov.cloning.prediction import Contrast, contrasts
from navtropy.markov.tables import OUTSIDE_STATE, UNKNOWN, Counts, Histories


class ObservedChain(NamedChain):
    """Entropy, convergence and prediction use the counts as they stand. Whatever needs a whole
    chain, such as rank, trails and goals, treats open sessions as having ended.
    """

    def __init__(
        self, names: list[str], links: Counts, histories: Histories | None, settings: ModelSettings
    ) -> None:
        super().__init__(names, links, departures(links), settings)
        self._histories = histories
        self._needed = departures_needed(settings.delta, settings.risk)

    @cached_property
    def transitions(self) -> sparse.csr_array:
        return probabilities(with_sessions_ended(self.links))

    @cached_property
    def ranks(self) -> Floats:
        return rank(self.links)

    @cached_property
    def entropy_interval(self) -> tuple[float, float] | None:
        """Holds the true entropy at least 19 times in 20."""
        return entropy_interval(self.links, self.transitions)

    @cached_property
    def convergence(self) -> results.Convergence:
        cover = coverage(self._visits, self._needed, self.settings.coverage)
        error = sampling_error(self.links)
        clicks = self.links.data[self.links.indices != OUTSIDE_STATE].sum()
        tour = np.count_nonzero(self.ranks)
        return results.Convergence(
            converged=cover is not None and cover.growth == 1,
            covered=cover.covered if cover else None,
            departures_needed=self._needed,
            clicks_needed=math.ceil(clicks * (cover.growth - 1)) if cover else None,
            settling_clicks=int(self._settling.max() * tour) if cover else None,
            bias=error.bias if error else None,
            error=error.limit if error else None,
        )

    def openings(self, length: int = 3, limit: int = 10) -> results.Openings:
        """The commonest first pages of sessions, as counted. No more than `order` are known."""
        if (histories := self._histories) is None:
            return results.Openings(length=length, sessions=0, openings=[])
        length = max(1, min(length, histories.contexts.shape[1]))
        openings = [
            results.Opening(pages=[self.names[state] for state in states], sessions=sessions)
            for states, sessions in commonest_openings(histories, length, limit)
        ]
        return results.Openings(
            length=length, sessions=sessions_counted(histories), openings=openings
        )

    def misfit(self, truth: NamedChain) -> Misfit | None:
        """Equation 18 and the chi-squared test of these counts against a chain's matrix."""
        states = np.array([OUTSIDE_STATE, *map(truth.state, self.names[1:])])
        links = self.links.tocoo()
        moved = Counts((links.data, (states[links.row], states[links.col])), truth.links.shape)
        return misfit(moved, truth.transitions)

    @cached_property
    def automaton(self) -> Automaton | None:
        """The cloned chain, or None when first order is as good."""
        if self._clones is None or self._histories is None:
            return None
        return Automaton(self._clones.tree, self._histories)

    @cached_property
    def model(self) -> results.ClonedModel:
        automaton, entropy = self.automaton, self.entropy
        if automaton and entropy is not None:
            # The histories may be a sample, whose own entropy would read lower than the site's.
            entropy = max(entropy - automaton.entropy_saved(), 0.0)
        clones = len(automaton.tree.clones) if automaton else 0
        return results.ClonedModel(
            order=automaton.tree.order if automaton else 1,
            states=int(np.count_nonzero(self.ranks)) + 1 + clones,
            clones=clones,
            entropy=entropy,
            log_loss=self._cloning.log_loss,
            first_order_log_loss=self._cloning.first_order_log_loss,
            log_loss_error=self._cloning.log_loss_error,
        )

    def clones(self, limit: int = 10) -> list[results.CloneResult]:
        """The histories that most change what happens next, in plain words."""
        if (clones := self._clones) is None:
            return []
        tree, found = clones.tree, []
        for contrast in self._contrasts[:limit]:
            context = tree.clones[contrast.clone]
            *after, page = (self.names[state] for state in context[::-1] if state != UNKNOWN)
            parent = clones.parents[contrast.clone] - tree.pages
            shared = tree.lengths[parent] - 1 if parent >= 0 else 0
            to, share, usual = self.names[contrast.target], contrast.share, contrast.usual_share
            found.append(
                results.CloneResult(
                    page=page,
                    after=after,
                    to=to,
                    share=share,
                    usual_share=usual,
                    visits=int(clones.followers.totals[contrast.clone]),
                    sentence=describe(after, page, to, share, usual, after[len(after) - shared :]),
                )
            )
        return found

    @cached_property
    def _cloning(self) -> Cloning:
        if self._histories is None:
            return Cloning(None, None, None)
        return clone(self._histories, len(self.names), self.settings.order, self.settings.gamma)

    @property
    def _clones(self) -> Clones | None:
        return self._cloning.clones

    @cached_property
    def _contrasts(self) -> list[Contrast]:
        return contrasts(self.links, self._clones) if self._clones else []

    @cached_property
    def _settling(self) -> Floats:
        return np.ceil(settling_departures(self.links, self.settings.tolerance).round(6))

    def _evidence(self, transitions: float) -> int:
        return int(transitions)

    def _page(self, state: int) -> results.PageResult:
        left = int(self._visits[state])
        sample = {
            "departures": left,
            "converged": left >= self._needed,
            "settling_departures": int(self._settling[state]) if left else None,
        }
        return super()._page(state).model_copy(update=sample)
