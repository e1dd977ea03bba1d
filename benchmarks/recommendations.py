"""Hit rate at 10 on FIFA. A held-out user hides one page, and is known by the others."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

from navtropy.analysis.groups import GroupAnalysis
from navtropy.config.groups import GroupSettings
from navtropy.markov.chain.rank import highest
from navtropy.markov.groups.neighbours import Neighbours
from navtropy.markov.groups.similarity import membership
from navtropy.markov.groups.views import view_counts
from tests.support.planted import site_of
from tests.support.sequences import page_names, public_sessions

TESTED = 2000
FITTED = 3000
CLUSTERS = 12


def split(walks, hide):
    known, hidden = [], []
    for walk in walks:
        page = hide(list(dict.fromkeys(walk)))
        known.append([other for other in walk if other != page])
        hidden.append(page - 1)
    return known, hidden


def by_neighbours(matrix):
    neighbours = Neighbours(matrix.profiles)

    def recommend(views):
        for row in range(views.shape[0]):
            profile = matrix.profiles_of(views[[row]])
            best = neighbours.recommend(profile.indices, neighbours.user_cosines(profile), 10)
            yield [page for page, _ in best]

    return recommend


def by_group(viewers, place):
    """The unseen pages that most members of the user's group viewed."""

    def recommend(views):
        for row, group in enumerate(place(views)):
            scores = viewers[group] if group >= 0 else viewers.sum(axis=0)
            yield highest(scores * (views[[row]].toarray()[0] == 0), 10)

    return recommend


def by_kmeans(views, vectors):
    model = KMeans(CLUSTERS, n_init=1, random_state=0).fit(normalize(vectors(views)))
    viewers = (membership(model.labels_) @ views.sign()).toarray()
    return by_group(viewers, lambda views: model.predict(normalize(vectors(views))))


def main():
    sessions = public_sessions("fifa98")
    states = {page: state for state, page in enumerate(page_names(sessions))}
    walks = [[states[page] for page in session] for session in sessions]
    random = np.random.default_rng(1000)
    walks = [walks[place] for place in random.permutation(len(walks))]
    held_out = [walk for walk in walks[::5] if len(set(walk)) > 1][:TESTED]
    del walks[::5]
    counts = site_of(walks, len(states) - 1)
    matrix = GroupAnalysis(counts, GroupSettings()).matrix
    plain = GroupAnalysis(counts, GroupSettings(vectors="views")).matrix
    everyone = matrix.views.sign().sum(axis=0)[None]
    sample = matrix.views[:FITTED]
    methods = {
        "most popular unseen pages": by_group(everyone, lambda views: [0] * views.shape[0]),
        "similar users by interest (default)": by_neighbours(matrix),
        "similar users by views": by_neighbours(plain),
        "default groups": by_group(matrix.viewers, lambda v: matrix.place(matrix.profiles_of(v))),
        "k-means, exact interest vectors": by_kmeans(sample, matrix.interests.vectors),
        "k-means, plain view counts": by_kmeans(sample, lambda views: views.toarray()),
    }
    print(f"{len(walks):,} users known, {len(held_out):,} tested; k-means fits {FITTED:,} of them")
    for name, hide in {"a random": random.choice, "the last new": lambda pages: pages[-1]}.items():
        known, hidden = split(held_out, hide)
        views = view_counts(site_of(known, len(states) - 1).users, matrix.is_page)
        print(f"Hiding {name} page")
        for method, recommend in methods.items():
            hits = [page in best for page, best in zip(hidden, recommend(views), strict=True)]
            print(f"  {method}: {np.mean(hits):.3f}")


if __name__ == "__main__":
    main()
