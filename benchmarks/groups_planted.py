"""Whether planted groups and sections are recovered, and one population is left whole."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from navtropy.analysis.groups import GroupAnalysis
from navtropy.config.groups import GroupSettings
from tests.support.planted import plant

FIRST_SEED = 2000
USERS = 2000
SIZES = [(groups, pages) for groups in (3, 5, 8) for pages in (100, 1000, 5000)]
PLANTINGS = {
    "draws, shared pages": {"noise": 0},
    "draws, shared pages, noise": {},
    "draws, flat popularity, shared pages, noise": {"zipf": 0},
    "draws, 60% shared, noise": {"shared": 0.6},
    "walks, closed sections": {"links": 4, "shared": 0, "noise": 0},
    "walks, shared pages": {"links": 4, "noise": 0},
    "walks, shared pages, noise, 3 sessions": {"links": 4, "sessions": 3},
    "walks, shared pages, 6 clicks a user": {"links": 4, "noise": 0, "clicks": 6},
}
POPULATIONS = {
    "draws": {},
    "walks, 2 links a page": {"links": 2, "shared": 0, "noise": 0.02},
    "walks, 5 links a page": {"links": 5, "shared": 0, "noise": 0},
    "walks, 3 links, 5 sessions": {"links": 3, "sessions": 5},
    "walks, 3 links, 5 clicks a user": {"links": 3, "shared": 0, "noise": 0, "clicks": 5},
    "walks, 3 links, 3 clicks a user": {"links": 3, "shared": 0, "noise": 0, "clicks": 3},
}


def scores(planted, groups):
    found = GroupAnalysis(planted.counts, GroupSettings())
    paper = GroupAnalysis(planted.counts, GroupSettings(method="threshold"))
    viewed = (planted.counts.links.sum(axis=0) > 0) & (planted.sections >= 0)
    views = normalize(found.matrix.views)
    views.indices, views.indptr = views.indices.astype(np.int32), views.indptr.astype(np.int32)
    plain = KMeans(groups, n_init=3, random_state=0).fit_predict(views)
    return (
        adjusted_rand_score(planted.groups, found.user_clusters),
        adjusted_rand_score(planted.sections[planted.meant], found.page_clusters[planted.meant]),
        adjusted_rand_score(planted.sections[viewed], found.page_clusters[viewed]),
        adjusted_rand_score(planted.groups, paper.user_clusters),
        adjusted_rand_score(planted.groups, plain),
    )


def main():
    print(
        f"Adjusted Rand index, mean (worst) over 18 sites of {USERS:,} users, 30 clicks by default"
    )
    print(
        "users | pages not mostly noise | all viewed pages | threshold | k-means on views, k given"
    )
    for name, options in PLANTINGS.items():
        table = np.array(
            [
                scores(plant(FIRST_SEED + run, groups, pages, USERS, **options), groups)
                for run, (groups, pages) in enumerate(SIZES * 2)
            ]
        )
        print(name, *(f"{column.mean():.2f} ({column.min():.2f})" for column in table.T), sep=" | ")
    shapes = [(pages, users) for pages in (100, 1000, 5000) for users in (300, USERS)] * 5
    for name, options in POPULATIONS.items():
        sites = (plant(FIRST_SEED + run, 1, *shape, **options) for run, shape in enumerate(shapes))
        summaries = (GroupAnalysis(site.counts, GroupSettings()).summary() for site in sites)
        whole = sum(not summary.user_groups and not summary.page_groups for summary in summaries)
        print(f"One population, {name}: no groups on {whole} of {len(shapes)} sites")


if __name__ == "__main__":
    main()
