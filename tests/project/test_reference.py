"""The manual says what the code does."""

import re

import pytest

from navtropy.config.settings import KEYS, load_settings
from tests.support.needs import ROOT
from tests.support.reference import PAGES, fenced, metric_families, true_text

MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
DEPLOYMENT = [path for path in ROOT.glob("config/**/*") if path.is_file()]


@pytest.mark.parametrize("page", PAGES)
def test_a_reference_is_up_to_date(page):
    assert (ROOT / "docs" / page).read_text() == true_text(page), "run `make reference`"


def test_every_toml_example_is_valid_configuration(tmp_path):
    examples = [example for page in MANUAL for example in fenced(page, "toml")]
    assert examples
    stand_in = tmp_path / "file"
    stand_in.touch()
    for example in examples:
        if re.search(r"(?m)^sasl\b", example) and not re.search(r"(?m)^password\b", example):
            example = example.replace("[kafka]", '[kafka]\npassword = "from the environment"')
        example = re.sub(r'(?m)^(\w+_file) *= *".*?"', rf'\1 = "{stand_in}"', example)
        (tmp_path / "example.toml").write_text(example)
        load_settings(tmp_path / "example.toml")


def mentions(pattern):
    return {name for path in MANUAL + DEPLOYMENT for name in re.findall(pattern, path.read_text())}


def test_every_variable_that_is_mentioned_exists():
    named = {name.lower().replace("__", ".") for name in mentions(r"\bNAVTROPY_([A-Z]+__\w+)")}
    assert named - KEYS.keys() == {"table.key"}


def test_every_metric_that_is_mentioned_exists():
    endings = {"counter": ["_total"], "histogram": ["", "_bucket", "_count", "_sum"]}
    served = {f.name + end for f in metric_families() for end in endings.get(f.type, [""])}
    named = mentions(r"(?<![\w/.$-])navtropy_\w+")
    assert named
    assert not named - served


def test_every_link_within_the_manual_leads_somewhere():
    links = [
        page.parent / target
        for page in MANUAL
        for target in re.findall(r"\]\((?!\w+:)([^)#]+)[^)]*\)", page.read_text())
    ]
    assert links
    assert [link for link in links if not link.exists()] == []
