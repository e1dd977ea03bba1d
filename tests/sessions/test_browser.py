"""What people did in a real Chromium is what is counted from a real nginx's log."""

import pytest

from tests.support.journeys import Journeys, scores
from tests.support.visits import Counted


@pytest.fixture(scope="module")
def journeys(tmp_path_factory):
    made = Journeys(tmp_path_factory.mktemp("journeys"), seed=0)
    made.make(people=2, steps=40)
    return made


def test_the_journeys_have_a_little_of_everything(journeys):
    wanted = {"link", "cached back", "reload", "new tab", "other tab", "/send", "/old-shop"}
    assert journeys.actions.keys() >= wanted
    for mark in '"iframe"', "/worker.js", '"prefetch"', "/news":
        assert mark in journeys.log("navtropy.log")


@pytest.mark.parametrize("name", ["combined.log", "navtropy.log"])
def test_the_links_followed_are_counted_and_few_others(journeys, name):
    counted = Counted(journeys.log(name).encode().splitlines(keepends=True))
    found, invented = scores(journeys.followed, counted.followed)
    assert found >= 0.95
    assert invented < 0.02
