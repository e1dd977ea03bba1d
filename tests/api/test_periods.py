"""Goals in a period, and parameters that a route cannot use."""

import re

import pytest
from fastapi.testclient import TestClient

from navtropy.config.settings import Settings
from navtropy.outputs.api.app import create_app
from navtropy.runtime.file_run import FileRun
from navtropy.times import HOUR, MINUTE, SECOND, to_datetime

START = 1_767_600_000 * SECOND
SITE = "/api/v1/sites/default"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Five sessions a minute for six hours. A fifth buy, then two fifths, and at last none."""
    lines = []
    for session in range(5 * 360):
        time = START + session * MINUTE // 5
        buyers = [1, 1, 2, 2, 0, 0][(time - START) // HOUR]
        pages = ["/", "/cart", "/thanks"][: 3 if session % 5 < buyers else 1 + session % 2]
        lines += [f"u{session},{page},{time // SECOND + at}\n" for at, page in enumerate(pages)]
    path = tmp_path_factory.mktemp("goals") / "clicks.csv"
    path.write_text("user,page,ts\n" + "".join(lines))
    return TestClient(create_app(FileRun([path], Settings(model={"goals": ["/thanks"]}))))


def hours(start, end):
    return {"start": to_datetime(START + start * HOUR), "end": to_datetime(START + end * HOUR)}


@pytest.mark.parametrize(
    ("period", "chance", "sessions"),
    [((0, 1), 0.2, 300), ((2, 4), 0.4, 600), ((4, 5), 0, 300), ((-9, -8), None, 0)],
)
def test_a_goal_in_a_period_is_the_share_of_sessions_that_reached_it(
    client, period, chance, sessions
):
    goal = client.get(f"{SITE}/goal", params={"page": "/thanks", **hours(*period)}).json()
    assert (goal["chance"], goal["sessions"]) == (pytest.approx(chance), sessions)
    assert client.get(f"{SITE}/goals", params=hours(*period)).json() == [goal]


def test_the_recent_figure_shows_an_outage_that_the_lifetime_one_hides(client):
    site = client.get(SITE).json()
    assert site["goals"][0]["chance"] == pytest.approx(0.2)
    assert site["recent_goals"][0]["chance"] == 0
    assert client.get(f"{SITE}/goals").json() == [client.get(f"{SITE}/goal?page=/thanks").json()]


@pytest.mark.parametrize(
    ("query", "status", "detail"),
    [
        ("/goal?page=/thx&start=2026-01-05", 404, "no page is named"),
        ("/goal?page=(outside)", 422, "must be a page"),
        ("/goal?page=(outside)&start=2026-01-05", 422, "must be a page"),
        ("/goal?page=/thanks&from=2026-01-05", 422, "'from'; this route takes page, limit, "),
        ("/goal?page=/thanks&page=/cart", 422, "more than once"),
        ("/series?start=2026-01-06&end=2026-01-05", 422, "must start before it ends"),
        ("/flow?page=/&start=2026-01-06&end=2026-01-05", 422, "must start before it ends"),
        ("/trail?page=/&page=/cart", 200, "probability"),
    ],
)
def test_a_question_is_answered_as_asked_or_refused(client, query, status, detail):
    answer = client.get(SITE + query)
    assert (answer.status_code, detail in answer.text) == (status, True)


def test_every_route_refuses_a_parameter_that_it_does_not_have(client):
    for path, methods in client.app.openapi()["paths"].items():
        for method in methods if path.startswith("/api/v1") else ():
            answer = client.request(method, re.sub(r"{\w+}", "default", path), params={"odd": 1})
            assert "there is no parameter 'odd'" in answer.text, (method, path)
