from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from navtropy.analysis.groups import GroupAnalysis
from navtropy.config.groups import GroupSettings
from navtropy.markov.chain.entropy import entropy
from navtropy.markov.groups.matching import match
from navtropy.markov.groups.views import select
from navtropy.state.part import Part
from tests.support.planted import plant, site_of, visitor
from tests.support.sequences import public_sessions, site_counts


def analyse(counts, previous=None, **settings):
    return GroupAnalysis(counts, GroupSettings(**settings), previous)


@pytest.mark.parametrize(("groups", "pages"), [(3, 100), (5, 1000), (8, 5000)])
@pytest.mark.parametrize("options", [{}, {"links": 4}, {"links": 4, "shared": 0, "noise": 0}])
def test_planted_groups_and_sections_are_recovered(groups, pages, options):
    planted = plant(20, groups, pages, 1500, **options)
    found, meant = analyse(planted.counts), planted.meant
    assert len(found.summary().user_groups) == groups
    assert adjusted_rand_score(planted.groups, found.user_clusters) >= 0.9
    assert adjusted_rand_score(planted.sections[meant], found.page_clusters[meant]) >= 0.8


@pytest.mark.parametrize("pages", [100, 2000])
@pytest.mark.parametrize("options", [{}, {"links": 3}, {"links": 3, "clicks": 5}])
def test_one_population_has_no_groups(pages, options):
    found = analyse(plant(20, 1, pages, 1000, shared=0, noise=0.02, **options).counts)
    assert found.summary().model_dump() == {"user_groups": [], "page_groups": []}
    assert set(found.user_clusters) == set(found.page_clusters) == {-1}


def test_one_population_is_not_split_because_its_fine_parts_differ_in_pairs():
    shapes = [(1000, 2000), (300, 6000)]
    sites = [plant(seed, 1, *shape, links=3, sessions=5) for seed in (1, 2) for shape in shapes]
    assert not any(analyse(site.counts).summary().user_groups for site in sites)


@pytest.mark.parametrize("settings", [{"method": "threshold"}, {"vectors": "views"}])
def test_the_other_methods_recover_plain_groups(settings):
    planted = plant(20, 4, 200, 600, shared=0, noise=0)
    found, meant = analyse(planted.counts, **settings), planted.meant
    assert adjusted_rand_score(planted.groups, found.user_clusters) >= 0.9
    assert adjusted_rand_score(planted.sections[meant], found.page_clusters[meant]) >= 0.8


def test_the_number_of_groups_is_capped():
    assert len(analyse(plant(20, 8, 200, 800).counts, max_groups=3).summary().user_groups) == 3


def two_kinds(extra=()):
    names = ["/", "/tea", "/tea/green", "/pots", "/pots/iron", "(other)"]
    return site_of([[1, 2, 3]] * 60 + [[1, 4, 5, 4, 6]] * 30 + list(extra), 6, names)


def test_a_group_is_described_from_its_members_alone():
    counts = two_kinds(extra=[[1]] * 10)
    details = analyse(replace(counts, user_total=1000)).details()
    tea, pots = details.user_groups
    assert (tea.id, tea.size, tea.share, pots.size, details.ungrouped) == (1, 600, 0.6, 300, 100)
    assert [(p.page, p.share, p.others) for p in tea.pages] == [
        ("/tea", 1, 0),
        ("/tea/green", 1, 0),
    ]
    assert pots.entropy == pytest.approx(entropy(site_of([[1, 4, 5, 4, 6]], 6).links))
    assert (pots.rank[0].page, pots.rank[0].score, pots.clicks_per_user) == ("/pots", 0.4, 5)
    assert (tea.trails[0].pages, tea.trails[0].probability) == (["/", "/tea", "/tea/green"], 1)
    assert {tuple(group.pages): group.user_groups for group in details.page_groups} == {
        ("/",): [1, 2],
        ("/tea", "/tea/green"): [1],
        ("/pots", "/pots/iron"): [2],
    }


def test_a_section_can_serve_some_groups_and_not_others():
    random = np.random.default_rng(0)
    visited = [[0, 3], [1, 3], [2]] * 200
    walks = [1 + 20 * random.choice(own, 30) + random.integers(20, size=30) for own in visited]
    found = analyse(site_of(walks, 80))
    assert adjusted_rand_score(np.arange(80) // 20, found.page_clusters[1:]) == 1


def test_results_do_not_depend_on_the_order_of_users():
    counts = plant(20, 4, 300, 600).counts
    order = np.random.default_rng(0).permutation(600)
    shuffled = replace(counts, users=select(counts.users, order), user_keys=counts.user_keys[order])
    assert analyse(shuffled).summary() == analyse(counts).summary()


def test_ids_survive_a_restart_new_page_numbers_and_a_change_of_sizes():
    saved = Part.from_bytes(analyse(two_kinds()).memory().to_bytes())
    names = ["/pots", "/pots/iron", "/mugs", "/mugs/tall", "/tea", "/tea/green", "/"]
    later = site_of([[7, 3, 4]] * 90 + [[7, 1, 2]] * 60 + [[7, 5, 6]] * 30, 7, names)
    groups = analyse(later, saved).summary().user_groups
    assert {group.pages[0].page: group.id for group in groups} == {
        "/tea": 1,
        "/pots": 2,
        "/mugs": 3,
    }


def test_a_group_that_comes_back_has_its_old_id():
    _, known = match([{"/a": 1}, {"/b": 1}], {})
    ids, known = match([{"/c": 1}], known)
    assert ids == [3]
    assert match([{"/b": 1}, {"/b": 1, "/d": 1}], known)[0] == [2, 4]


@given(
    kinds=st.lists(st.lists(st.integers(1, 6), min_size=1, max_size=5), max_size=6),
    copies=st.sampled_from([1, 7, 30]),
    pages=st.sampled_from([0, 3]),
    method=st.sampled_from(["kmeans", "threshold"]),
)
@pytest.mark.filterwarnings("error")
def test_any_small_site_gives_consistent_answers(kinds, copies, pages, method):
    pages += max(map(max, kinds), default=0)
    found = analyse(site_of(kinds * copies, pages), method=method)
    details = found.details()
    assert (
        sum(group.size for group in details.user_groups) + details.ungrouped == len(kinds) * copies
    )
    assert len(details.user_groups) != 1
    for user, walk in enumerate(kinds):
        answer = found.user(visitor(walk))
        assert (answer.group or -1) == found.user_clusters[user]
        assert sum(page.score for page in answer.interests) == pytest.approx(1)
    for state in range(pages + 1):
        assert all(0 < page.score <= 1 for page in found.related(state).related)


def test_real_groups_keep_their_members_as_a_site_grows():
    sessions = public_sessions("fifa98", 6000)
    earlier = analyse(site_counts(sessions[:5900]))
    later = analyse(site_counts(sessions), earlier.memory())
    assert len(later.summary().user_groups) > 3
    assert np.mean(later.user_clusters[:5900] == earlier.user_clusters) > 0.8
