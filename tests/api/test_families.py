"""The level of families in the API."""

import pytest
from fastapi.testclient import TestClient

from navtropy.config.settings import Settings
from navtropy.outputs.api.app import create_app
from navtropy.runtime.file_run import FileRun
from navtropy.times import HOUR, SECOND, to_datetime

START = 1_767_600_000
PRODUCTS = "/products/*"


@pytest.fixture(scope="module")
def get(tmp_path_factory):
    """600 visits in two hours, to 200 products. In the first hour half go on to the cart."""
    lines = []
    for visit in range(600):
        pages = ["/", f"/products/red-kettle-{visit % 200}", "/cart"]
        pages = pages[: 3 if visit < 300 and visit % 2 else 2]
        lines += [f"u{visit},{page},{START + 12 * visit + n}\n" for n, page in enumerate(pages)]
    path = tmp_path_factory.mktemp("families") / "clicks.csv"
    path.write_text("user,page,ts\n" + "".join(lines) + f"last,/,{START + 4 * 3600}\n")
    client = TestClient(create_app(FileRun([path], Settings())))
    return lambda route, **query: client.get(f"/api/v1/sites/default/{route}", params=query).json()


def hour(number):
    return to_datetime(START * SECOND + number * HOUR)


def branches(step):
    return [(branch["kind"], branch["page"], branch["count"]) for branch in step]


def test_families_are_listed(get):
    (family,) = get("families")
    assert (family["family"], family["pages"], family["views"]) == (PRODUCTS, 200, 600)
    assert [page.rpartition("-")[0] for page in family["examples"]] == ["/products/red-kettle"] * 3


def test_the_flow_merges_families_on_request(get):
    assert {branch["kind"] for branch in get("flow", page="/cart")["before"][0]} == {
        "page",
        "other",
    }
    first, second = map(branches, get("flow", page="/cart", level="family")["before"])
    assert (first, second) == ([("family", PRODUCTS, 150)], [("page", "/", 150)])


def test_the_flow_of_a_family_and_of_one_of_its_pages(get):
    after = branches(get("flow", page=PRODUCTS)["after"][0])
    assert after == [("page", "/cart", 150), ("outside", None, 450)]
    assert get("flow", page=PRODUCTS, start=hour(0), end=hour(1))["views"] == 300
    assert get("flow", page="/products/red-kettle-1", level="family")["views"] == 3
