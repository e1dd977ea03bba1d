"""One site's URL × user matrix, and the groups in it, as arrays."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy import sparse

from navtropy.analysis.links_file import listed_links
from navtropy.arrays import Floats, Ints, Mask
from navtropy.clicks.batch import OTHER
from navtropy.config.groups import GroupSettings
from navtropy.counts.view import SiteCounts
from navtropy.markov.groups.clusters import find_groups
from navtropy.markov.groups.interest import Interests
from navtropy.markov.groups.matching import Signature
from navtropy.markov.groups.profiles import profiles
from navtropy.markov.groups.sections import find_sections
from navtropy.markov.groups.similarity import membership
from navtropy.markov.groups.threshold import threshold_groups
from navtropy.markov.groups.views import link_graph, select, view_counts
from navtropy.markov.tables import OUTSIDE_STATE

SMALLEST_GROUP = 10
_SAMPLE_VIEWS = 300_000
_ASSIGNED_AT_ONCE = 100_000


class Assigner(Protocol):
    def assign(self, profiles: sparse.csr_array) -> Ints: ...


class UserMatrix:
    """Pages are numbered by column here, and groups from 0, with -1 for none."""

    def __init__(
        self, counts: SiteCounts, settings: GroupSettings, earlier: Sequence[Signature] = ()
    ) -> None:
        self._earlier = earlier
        self._counts = counts
        self._settings = settings
        self.is_page: Mask = np.array([page != OTHER for page in counts.pages])
        self.is_page[OUTSIDE_STATE] = False
        self.states: Ints = np.flatnonzero(self.is_page)
        """The state of each column."""

    @cached_property
    def views(self) -> sparse.csr_array:
        return view_counts(self._counts.users, self.is_page)

    @cached_property
    def interests(self) -> Interests:
        counts, settings = self._counts, self._settings
        listed = None
        if settings.links_file:
            listed = listed_links(settings.links_file, counts.name, counts.states)
        graph = link_graph(counts.links if listed is None else listed, self.is_page)
        return Interests(
            graph, settings.relevance, settings.authority, settings.hub, settings.novelty
        )

    @cached_property
    def profiles(self) -> sparse.csr_array:
        return self.profiles_of(self.views)

    def profiles_of(self, views: sparse.csr_array) -> sparse.csr_array:
        plain = self._settings.vectors == "views" or not views.nnz
        return profiles(views, np.ones(len(self.states)) if plain else self.interests.hold)

    def place(self, rows: sparse.csr_array) -> Ints:
        """The group of each of these profiles."""
        if self._groups is None:
            return np.full(rows.shape[0], -1)
        starts = range(0, rows.shape[0], _ASSIGNED_AT_ONCE)
        return np.concatenate(
            [self._groups.assign(rows[start : start + _ASSIGNED_AT_ONCE]) for start in starts]
        )

    @cached_property
    def user_labels(self) -> Ints:
        if self._groups is None:
            return np.full(len(self._counts.users), -1)
        return self.place(self.profiles)

    @cached_property
    def sizes(self) -> Floats:
        """The members of each group, as a divisor: an empty group counts as one user."""
        return np.maximum(np.bincount(self.user_labels + 1)[1:], 1.0)

    @cached_property
    def viewers(self) -> Floats:
        """Groups × pages: how many members viewed the page."""
        return np.asarray((membership(self.user_labels) @ self.views.sign()).toarray())

    @cached_property
    def page_labels(self) -> Ints:
        none = np.full(len(self.states), -1)
        if self._settings.method == "threshold" and len(self._sample):
            rows = sparse.csr_array(self.profiles[self._sample].T)
            sections = self._by_threshold(rows, smallest=2)
            return sections.assign(rows) if sections else none
        return find_sections(self.viewers.T, self.sizes) if len(self.sizes) else none

    @cached_property
    def _sample(self) -> Ints:
        """Whom groups are learnt from: by hash, so that it changes little between rounds."""
        if len(self._counts.users) < 2 * SMALLEST_GROUP:
            return np.zeros(0, np.int64)
        lengths = np.diff(self.views.indptr)
        telling = np.flatnonzero(lengths > 1)
        telling = telling[np.argsort(self._counts.user_keys[telling], kind="stable")]
        spent = np.cumsum(np.clip(lengths[telling], 10, 300))
        return telling[spent <= _SAMPLE_VIEWS] if len(spent) >= 2 * SMALLEST_GROUP else spent[:0]

    @cached_property
    def _groups(self) -> Assigner | None:
        sample, settings = self._sample, self._settings
        if not len(sample):
            return None
        rows = self.profiles[sample]
        smallest = max(SMALLEST_GROUP, round(settings.min_share * len(sample)))
        if settings.method == "threshold":
            return self._by_threshold(rows, smallest)
        users = select(self._counts.users, sample)
        return find_groups(rows, users, settings.max_groups, smallest, self._earlier_weights())

    def _earlier_weights(self) -> Floats:
        weights = np.zeros((len(self._earlier), len(self.is_page)))
        for row, signature in zip(weights, self._earlier, strict=True):
            states = [self._counts.states.get(page, OUTSIDE_STATE) for page in signature]
            row[states] = list(signature.values())
            row /= np.linalg.norm(row) or 1
        return weights[:, self.is_page]

    def _by_threshold(self, rows: sparse.csr_array, smallest: int) -> Assigner | None:
        settings = self._settings
        return threshold_groups(rows, settings.threshold_scale, settings.max_groups, smallest)
