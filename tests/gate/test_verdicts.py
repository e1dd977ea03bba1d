"""Harm, no harm, or too few visitors to tell."""

import re
from functools import cache

import numpy as np
import pytest
import yaml
from fastapi.testclient import TestClient

from navtropy.config.settings import Settings
from navtropy.gate.models import Question
from navtropy.outputs.api.app import create_app
from navtropy.runtime.file_run import FileRun
from navtropy.simulation.access.events import NEW_RELEASE, USUAL_RELEASE
from navtropy.times import HOUR, MINUTE, SECOND, to_datetime
from tests.support.needs import ROOT
from tests.support.releases import CANARY, NOON, SITE, as_of, released, steps_of, write_release

AT_NOON = Question(at=to_datetime(NOON))
released = cache(released)


@pytest.mark.parametrize(
    ("kind", "options", "words"),
    [
        ("dead-button", {}, "Harm: /cart → /checkout"),
        ("dead-button", {"hours": 4, "lasting": 0.25}, "Harm: /cart → /checkout"),
        ("dead-template", {}, "Harm: /products/* → /cart"),
        ("dead-button-iphone", {}, "Harm on iPhone: /cart → /checkout"),
        ("rename", {}, "No harm"),
        ("newsletter", {}, "No harm"),
    ],
)
def test_before_against_after(kind, options, words):
    steps, losses = released(kind, **options)
    verdict = steps.compare(SITE, AT_NOON)
    assert verdict.summary.startswith(words)
    assert sum(link.visitors_lost for link in verdict.harmed) == pytest.approx(len(losses), rel=0.4)


def test_a_dead_canary_is_found_soon_and_never_called_harmless():
    steps, losses = released("dead-button-release")
    moments = range(NOON, NOON + 2 * HOUR, 5 * MINUTE)
    said = [as_of(steps, now).compare(SITE, CANARY).verdict for now in moments]
    first = said.index("harm")
    assert said == ["too_few"] * first + ["harm"] * (len(said) - first)
    assert np.count_nonzero(losses < moments[first]) <= 20


def test_a_healthy_canary_is_cleared_only_once_it_has_had_visitors():
    steps, _ = released("release")
    said = [as_of(steps, NOON + n * MINUTE).compare(SITE, CANARY).verdict for n in (5, 30, 120)]
    assert said == ["too_few", "too_few", "no_harm"]


def test_visitors_who_are_still_reading_are_not_lost():
    options = {"sessions_per_day": 100_000, "median_pause": 240 * SECOND, "share": 0.5}
    steps, _ = released("release", hours=0.25, **options)
    said = {as_of(steps, NOON + n * MINUTE).compare(SITE, CANARY).verdict for n in range(1, 15, 2)}
    assert "harm" not in said


def test_the_counts_are_those_of_a_plain_walk_through_the_file(tmp_path):
    rng, lines, took = np.random.default_rng(0), [], {"A": [], "B": []}
    for user in range(2000):
        variant, time = "AB"[user % 2], NOON // SECOND + user
        took[variant].append(rng.random() < {"A": 0.5, "B": 0.1}[variant])
        pages = ["/", "/cart", "/cart", "/pay"][: 3 + took[variant][-1]]
        lines += [f"{user},{page},{time + at},{variant}\n" for at, page in enumerate(pages)]
    lines.append(f"last,/,{NOON // SECOND + 2100},A\n")
    (path := tmp_path / "clicks.csv").write_text("user,page,ts,variant\n" + "".join(lines))
    question = Question(segment="variant", candidate="B", baseline="A", at=to_datetime(NOON))
    [link] = steps_of(path).compare("default", question).harmed
    assert (link.source, link.target, link.total, link.count) == (
        "/cart",
        "/pay",
        1000,
        sum(took["B"]),
    )
    assert link.baseline == pytest.approx(np.mean(took["A"]))


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    write_release(path := tmp_path_factory.mktemp("gate") / "log", "dead-button-release")
    return TestClient(create_app(FileRun([path], Settings())))


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("", "give `at`"),
        ("segment=release", "go together"),
        ("segment=plan&candidate=a", "one of release, variant"),
        ("segment=release&candidate=a&baseline=a", "the same"),
        ("segment=release&candidate=a@shop.example", "looks personal"),
        ("at=2026-01-05T12:00&baseline=a", "not given"),
        ("at=2026-01-05T12:00&until=2026-01-05T11:00", "in that order"),
        ("at=2026-01-01", "records begin at 2026-01-05T10:00"),
        ("at=2026-02-01", "0 of the 300 sessions needed for the time after"),
        ("segment=release&candidate=9", "0 of the 300 sessions needed for release 9"),
        (f"segment=release&candidate={NEW_RELEASE}&baseline=9", '"too_few"'),
        (f"segment=release&candidate={NEW_RELEASE}&baseline={USUAL_RELEASE}", '"harm"'),
    ],
)
def test_a_question_is_answered_or_refused_with_the_reason(client, query, words):
    assert words in client.get(f"/api/v1/sites/{SITE}/gate?{query}").text


def test_the_argo_templates_fail_a_harmful_release(client):
    for template in yaml.safe_load_all((ROOT / "config" / "argo" / "analysis.yaml").read_text()):
        [metric] = template["spec"]["metrics"]
        web, values = metric["provider"]["web"], {"site": SITE, "release": NEW_RELEASE}
        url = re.sub(r"{{args\.(\w+)}}", r"{\1}", web["url"]).format(**values)
        result = client.get(url[url.index("/api") :]).json()[web["jsonPath"].strip("{$.}")]
        assert metric["failureCondition"] == f'result == "{result}"'
