"""A site's groups of users and pages, with stable ids and in terms a person can read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from navtropy.analysis import group_results as results
from navtropy.analysis.group_results import GroupSummary, UserGroups
from navtropy.analysis.user_matrix import UserMatrix
from navtropy.arrays import Floats, Ints
from navtropy.config.groups import GroupSettings
from navtropy.counts.view import SiteCounts, UserCounts
from navtropy.markov.chain.entropy import entropy
from navtropy.markov.chain.rank import highest, rank
from navtropy.markov.chain.trails import likeliest_trails
from navtropy.markov.groups.matching import Signature, match
from navtropy.markov.groups.neighbours import Neighbours
from navtropy.markov.groups.sections import frequented
from navtropy.markov.groups.views import pooled, select, view_counts
from navtropy.markov.tables import Counts
from navtropy.state.part import Part

_SUMMARY_PAGES = 3
_SIGNATURE_PAGES = 200
_RARE = 0.01


@dataclass(frozen=True)
class _Named:
    """A labelling with its public ids."""

    labels: dict[int, int]
    """The label behind each id, largest group first."""
    known: dict[int, Signature]

    def ids(self, labels: Ints) -> Ints:
        ids = np.full(len(labels), -1)
        for number, label in self.labels.items():
            ids[labels == label] = number
        return ids


class GroupAnalysis:
    """Nothing is computed until it is asked for, and nothing twice."""

    def __init__(
        self, counts: SiteCounts, settings: GroupSettings, previous: Part | None = None
    ) -> None:
        self.counts = counts
        self._previous = previous.meta if previous else {}
        known = dict(self._previous.get("users", []))
        earlier = [known[group] for group in self._previous.get("current", [])]
        self.matrix = UserMatrix(counts, settings, earlier)

    @cached_property
    def user_clusters(self) -> Ints:
        """The group of each of `counts.users`, or -1."""
        return self._users.ids(self.matrix.user_labels)

    @cached_property
    def page_clusters(self) -> Ints:
        """The group of each state, or -1."""
        clusters = np.full(len(self.counts.pages), -1)
        clusters[self.matrix.states] = self._pages.ids(self.matrix.page_labels)
        return clusters

    def memory(self) -> Part:
        """What the next round needs to find the same groups, and give them the same ids."""
        users, pages = list(self._users.known.items()), list(self._pages.known.items())
        return Part(meta={"users": users, "pages": pages, "current": list(self._users.labels)})

    def summary(self) -> GroupSummary:
        return self._summary

    def details(self, limit: int = 10, trail_length: int = 3) -> results.Groups:
        return results.Groups(
            user_groups=[self._detail(group, limit, trail_length) for group in self._users.labels],
            page_groups=[self._page_group(group, limit) for group in self._pages.labels],
            ungrouped=self._scaled(self._size(-1)),
            mean_user_cosine=self._thresholds[0],
            mean_page_cosine=self._thresholds[1],
        )

    def related(self, state: int, limit: int = 10) -> results.RelatedPages:
        column = int(np.searchsorted(self.matrix.states, state))
        related = self._neighbours.related(column, limit) if self.matrix.is_page[state] else []
        return results.RelatedPages(
            page=self.counts.pages[state],
            group=_or_none(self.page_clusters[state]),
            related=self._scored(related),
        )

    def user(self, user: UserCounts, limit: int = 10) -> UserGroups:
        """For any user of the site, in the sample or not."""
        views = view_counts(user.links, self.matrix.is_page)
        if not views.nnz:
            return UserGroups(group=None, interests=[], similar_users=[], recommended=[])
        profile = self.matrix.profiles_of(views)
        interest = self.matrix.interests.vectors(views)[0]
        cosines = self._neighbours.user_cosines(profile)
        cosines[self.counts.user_keys == user.key] = 0
        return UserGroups(
            group=_or_none(self._users.ids(self.matrix.place(profile))[0]),
            interests=self._scored([(page, interest[page]) for page in highest(interest, limit)]),
            similar_users=[
                results.SimilarUser(
                    key=f"{self.counts.user_keys[other]:016x}",
                    similarity=min(cosines[other], 1.0),
                    group=_or_none(self.user_clusters[other]),
                )
                for other in highest(cosines, limit)
            ],
            recommended=self._scored(self._neighbours.recommend(views.indices, cosines, limit)),
        )

    @cached_property
    def _summary(self) -> GroupSummary:
        return GroupSummary(
            user_groups=[self._user_group(group, _SUMMARY_PAGES) for group in self._users.labels],
            page_groups=[self._page_group(group, _SUMMARY_PAGES) for group in self._pages.labels],
        )

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(self.matrix.profiles)

    @cached_property
    def _thresholds(self) -> tuple[float | None, float | None]:
        return self._neighbours.mean_cosines()

    @cached_property
    def _users(self) -> _Named:
        labels = _by_size(self.matrix.user_labels)
        return self._name("users", {label: self._marks(label)[0] for label in labels})

    @cached_property
    def _pages(self) -> _Named:
        labels = self.matrix.page_labels
        weights = {label: self._viewers * (labels == label) for label in _by_size(labels)}
        return self._name("pages", weights)

    @cached_property
    def _viewers(self) -> Floats:
        return np.asarray(self.matrix.views.sign().sum(axis=0))

    @cached_property
    def _chains(self) -> dict[int, Counts]:
        users, states = self.counts.users, len(self.counts.pages)
        return {
            group: pooled(select(users, np.flatnonzero(self.user_clusters == group)), states)
            for group in self._users.labels
        }

    def _name(self, kind: str, weights: dict[int, Floats]) -> _Named:
        signatures = [
            {self._page(page): float(row[page]) ** 0.5 for page in highest(row, _SIGNATURE_PAGES)}
            for row in weights.values()
        ]
        ids, known = match(signatures, dict(self._previous.get(kind, [])))
        return _Named(dict(zip(ids, weights, strict=True)), known)

    def _marks(self, label: int) -> tuple[Floats, Floats, Floats]:
        """How far each page sets a group apart, and its share of viewers inside and outside."""
        members = self.matrix.user_labels == label
        viewers = self.matrix.viewers[label]
        inside = viewers / members.sum()
        outside = (self._viewers - viewers) / max((~members).sum(), 1)
        return inside * np.log((inside + _RARE) / (outside + _RARE)), inside, outside

    def _user_group(self, group: int, limit: int) -> results.UserGroup:
        lead, inside, outside = self._marks(self._users.labels[group])
        members = self._size(group)
        return results.UserGroup(
            id=group,
            size=self._scaled(members),
            share=members / len(self.user_clusters),
            entropy=entropy(self._chains[group]),
            pages=[
                results.MarkerPage(page=self._page(page), share=inside[page], others=outside[page])
                for page in highest(lead, limit)
            ],
        )

    def _detail(self, group: int, limit: int, trail_length: int) -> results.UserGroupDetail:
        chain, names = self._chains[group], self.counts.pages
        shares = rank(chain)[self.matrix.states]
        members = self._size(group)
        return results.UserGroupDetail(
            **dict(self._user_group(group, limit)),
            clicks_per_user=chain[:, 1:].sum() / members,
            rank=self._scored([(page, shares[page]) for page in highest(shares, limit)]),
            trails=[
                results.GroupTrail(pages=[names[state] for state in states], probability=2**bits)
                for states, bits in likeliest_trails(chain, trail_length, limit)
            ],
        )

    def _page_group(self, group: int, limit: int) -> results.PageGroup:
        members = self.matrix.page_labels == self._pages.labels[group]
        audience = []
        if self._users.labels:
            keen = frequented(self.matrix.viewers @ members, self.matrix.sizes)
            audience = sorted(number for number, label in self._users.labels.items() if keen[label])
        return results.PageGroup(
            id=group,
            size=members.sum(),
            user_groups=audience,
            pages=[self._page(page) for page in highest(self._viewers * members, limit)],
        )

    def _size(self, group: int) -> int:
        return int(np.count_nonzero(self.user_clusters == group))

    def _scaled(self, users: int) -> int:
        return round(users * self.counts.user_total / max(len(self.counts.users), 1))

    def _page(self, column: int) -> str:
        return self.counts.pages[int(self.matrix.states[column])]

    def _scored(self, scores: list[tuple[int, float]]) -> list[results.ScoredPage]:
        return [results.ScoredPage(page=self._page(page), score=score) for page, score in scores]


def _by_size(labels: Ints) -> list[int]:
    sizes = np.bincount(labels[labels >= 0])
    return highest(sizes.astype(np.float64), len(sizes))


def _or_none(group: int) -> int | None:
    return int(group) if group >= 0 else None
