import numpy as np
import pytest
from scipy import sparse

from navtropy.analysis.groups import GroupAnalysis
from navtropy.config.groups import GroupSettings
from navtropy.errors import NavtropyError
from tests.support.planted import plant, site_of, visitor
from tests.support.tendency import dense_interest


@pytest.fixture(scope="module")
def planted():
    return plant(20, 4, 200, 800, shared=0)


@pytest.fixture(scope="module")
def found(planted):
    return GroupAnalysis(planted.counts, GroupSettings())


def sections_of(planted, scored):
    return {planted.sections[planted.counts.states[page.page]] for page in scored}


def test_a_new_user_gets_the_group_neighbours_and_unseen_pages_of_their_section(planted, found):
    walk = np.flatnonzero(planted.sections == 2)[:8].tolist()
    answer = found.user(visitor(walk))
    assert answer.group == found.user_clusters[planted.groups == 2][0]
    assert {user.group for user in answer.similar_users} == {answer.group}
    assert len(answer.recommended) == 10
    assert sections_of(planted, answer.recommended) == {2}
    assert not {f"/p{page}" for page in walk} & {page.page for page in answer.recommended}


def test_a_user_is_not_their_own_neighbour():
    counts = site_of([[1, 2], [1, 2], [3]], 3)
    answer = GroupAnalysis(counts, GroupSettings()).user(visitor([1, 2], int(counts.user_keys[0])))
    assert [user.key for user in answer.similar_users] == [f"{counts.user_keys[1]:016x}"]
    assert [(page.page, page.score) for page in answer.recommended] == [("/p3", 0)]


def test_related_pages_carry_the_cosine_of_their_rows(planted, found):
    state = int(planted.counts.links.sum(axis=0)[1:].argmax()) + 1
    related = found.related(state).related
    assert sections_of(planted, related) == {planted.sections[state]}
    rows = found.matrix.profiles.toarray().T
    rows /= np.linalg.norm(rows, axis=0)
    one, other = rows[state - 1], rows[planted.counts.states[related[0].page] - 1]
    assert related[0].score == pytest.approx(one @ other / np.sqrt((one @ one) * (other @ other)))


def test_the_overflow_page_is_never_offered():
    found = GroupAnalysis(site_of([[1, 2, 3], [2, 3]], 3, ["/a", "(other)", "/b"]), GroupSettings())
    assert [page.page for page in found.user(visitor([1])).recommended] == ["/b"]
    assert [page.page for page in found.related(1).related] == ["/b"]
    assert found.related(2).related == found.user(visitor([2])).recommended == []


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("from,to\n/p3,/p1\n/p3,/p1\n/p3,/p2\n/p3,/gone\n(outside),/p1\n", [(2, 0), (2, 1)]),
        ("site,from,to,count\nshop,/p2,/p1,4\nblog,/p1,/p3,1\n", [(1, 0)]),
        ("\ufeffSite; From; To\r\n;;\r\nShop; /p2 ; /p1\r\n", [(1, 0)]),
        ("site,from,to\nblog,/p1,/p3\n", [(0, 1), (1, 2)]),
        ("from,to\n", [(0, 1), (1, 2)]),
    ],
)
def test_a_links_file_replaces_the_observed_graph_of_the_sites_it_covers(tmp_path, text, links):
    (path := tmp_path / "links.csv").write_text(text)
    settings = GroupSettings(links_file=path, relevance=2, authority=3, hub=0.5, novelty=0.1)
    answer = GroupAnalysis(site_of([[1, 2, 3]], 3), settings).user(visitor([1, 2, 2]))
    graph = sparse.csr_array((np.ones(len(links)), np.transpose(links)), (3, 3))
    expected = dense_interest(graph, np.array([1, 2, 0]), 2, 3, 0.5, 0.1)
    assert [score for _, score in sorted((p.page, p.score) for p in answer.interests)] == (
        pytest.approx(expected)
    )


@pytest.mark.parametrize("text", ["", "a,b\n/x,/y\n", "from,to\n/x,/y,/z\n"])
def test_a_bad_links_file_is_refused_by_name(tmp_path, text):
    (path := tmp_path / "links.csv").write_text(text)
    found = GroupAnalysis(site_of([[1, 2]], 2), GroupSettings(links_file=path))
    with pytest.raises(NavtropyError, match=r"groups\.links_file"):
        found.user(visitor([1]))
