from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from navtropy.markov.chain.branches import REST, flow
from tests.support.sequences import OUTSIDE, site_counts

SESSIONS = st.lists(st.lists(st.sampled_from("ABCDEF"), min_size=1, max_size=8), min_size=1)


def walked(sessions, page):
    """The next two steps after each view of the page. A session that ends has only one."""
    return [
        tuple([*session, OUTSIDE][at + 1 : at + 3])
        for session in sessions
        for at, view in enumerate(session)
        if view == page
    ]


@given(SESSIONS, st.integers(1, 6))
def test_branches_are_the_paths_that_were_walked(sessions, width):
    site = site_counts(sessions)
    result = flow(site.links, site.histories, 1, width)
    backwards = [session[::-1] for session in sessions]
    for steps, walks in ((result.after, sessions), (result.before, backwards)):
        paths = walked(walks, site.pages[1])
        near, far = ([site.pages[s] if s != REST else None for s in step.states] for step in steps)
        thinned = [
            tuple(
                page if page in shown else None
                for page, shown in zip(path, (near, far), strict=False)
            )
            for path in paths
        ]
        assert result.views == len(paths)
        assert dict(zip(near, steps[0].counts[0], strict=True)) == Counter(p[0] for p in thinned)
        assert {
            (near[i], far[j]): steps[1].counts[i, j]
            for i, j in zip(*steps[1].counts.nonzero(), strict=True)
        } == Counter(path for path in thinned if len(path) == 2)


def test_the_busiest_pages_are_the_ones_shown():
    site = site_counts([["A", "B"]] * 2 + [["A", "C"]] * 5 + [["A", "D"], ["A"]])
    (step,) = flow(site.links, None, site.states["A"], 2).after
    assert step.states.tolist() == [site.states["C"], site.states["B"], REST, 0]
    assert step.counts.tolist() == [[5, 2, 1, 1]]


def test_sessions_still_on_the_page_go_to_the_rest():
    site = site_counts([["A", "B"]] * 3)
    site.links[0, site.states["A"]] += 2
    (step,) = flow(site.links, None, site.states["A"], 5).after
    assert dict(zip(step.states, step.counts[0], strict=True)) == {site.states["B"]: 3, REST: 2}
