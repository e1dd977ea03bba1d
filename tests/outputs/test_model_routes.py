import pytest
from pytest import approx

from navtropy.analysis.model import ModelAnalysis
from navtropy.config.model import ModelSettings
from tests.support.model_routes import model_client
from tests.support.sequences import site_counts

SHOP = [["/search", "/product", "/cart"], ["/ad", "/product"], ["/ad", "/product"]] * 400


@pytest.fixture(scope="module")
def client():
    with model_client(ModelAnalysis(site_counts(SHOP), ModelSettings())) as client:
        yield client


@pytest.fixture
def ask(client):
    return lambda route, **query: client.get(route, params=query).raise_for_status().json()


def test_pages(ask):
    assert [page["page"] for page in ask("/pages", limit=2)] == ["/product", "/ad"]
    assert ask("/pages", by="entropy_share") == [ask("/page", page="/product")]
    assert ask("/page", page="/product")["rank"] == approx(3 / 7)


def test_trails(ask):
    (best,) = ask("/trails", length=3, end="/cart", limit=1)
    assert (best["pages"], best["probability"]) == (["/ad", "/product", "/cart"], approx(2 / 9))
    assert ask("/trail", page=best["pages"]) == best
    assert ask("/trail", page=["/cart", "/ad"])["log2_probability"] is None
    assert [t["pages"] for t in ask("/trails", length=3, typical=True)] == [best["pages"]]


def test_openings_are_counted_where_trails_are_estimated(ask):
    assert ask("/openings") == {
        "length": 3,
        "sessions": 1200,
        "openings": [{"pages": ["/search", "/product", "/cart"], "sessions": 400}],
    }
    assert ask("/openings", length=2)["openings"][0] == {
        "pages": ["/ad", "/product"],
        "sessions": 800,
    }
    assert ask("/openings", length=5)["length"] == 3


def test_prediction_and_clones(ask):
    assert ask("/predict", page=["/search", "/product"])["next"][0]["page"] == "/cart"
    assert ask("/predict")["next"][0] == {"page": "/ad", "probability": approx(2 / 3)}
    assert ask("/clones")[0]["after"] == ["/search"]


def test_bounds(ask):
    assert ask("/bounds")["pages"] == 4


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        ("/predict?page=/nowhere", 404),
        ("/trails?start=/nowhere", 404),
        ("/trails?length=21", 422),
        ("/trails?limit=101", 422),
        ("/pages?limit=0", 422),
        ("/pages?by=name", 422),
        ("/trail", 422),
        ("/predict?" + "page=/ad&" * 101, 422),
        ("/bounds?epsilon=nan", 422),
        ("/bounds?risk=0", 422),
    ],
)
def test_refusals(client, request_, status):
    assert client.get(request_).status_code == status
