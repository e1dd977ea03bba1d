"""The examples in docstrings and in docs/python.md."""

import doctest
import importlib
import pkgutil
import subprocess
import sys

from navtropy import markov
from tests.support.needs import ROOT


def test_the_manual():
    outcome = doctest.testfile(str(ROOT / "docs" / "python.md"), module_relative=False)
    assert outcome.attempted
    assert not outcome.failed


def test_docstrings():
    names = [found.name for found in pkgutil.walk_packages(markov.__path__, "navtropy.markov.")]
    modules = map(importlib.import_module, [*names, "navtropy.analysis.clone_words"])
    outcomes = [doctest.testmod(module) for module in modules]
    assert sum(outcome.attempted for outcome in outcomes)
    assert not sum(outcome.failed for outcome in outcomes)


def test_importing_the_package_loads_no_mathematics():
    check = "import sys, navtropy; assert 'scipy' not in sys.modules; navtropy.Chain"
    subprocess.run([sys.executable, "-c", check], check=True)
