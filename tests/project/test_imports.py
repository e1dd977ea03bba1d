"""Data flows one way, and so do imports."""

import ast
import re
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions

from tests.support.needs import ROOT

PACKAGE = ROOT / "service" / "navtropy"

# A module may import from its own package and from the rows above it.
LAYERS = [
    {"arrays", "background", "errors", "terminal", "times"},
    {"config", "http_client", "native", "state"},
    {"sources", "formats", "simulation"},
    {"clicks"},
    {"markov"},
    {"counts"},
    {"sessions"},
    {"detect"},
    {"analysis", "alerts", "gate"},
    {"runtime"},
    {"outputs"},
    {"commands"},
    {"cli"},
    {"__init__", "__main__"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}


def imports(path):
    """Dotted names, those inside functions included."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


IMPORTS = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): set(imports(path))
    for path in PACKAGE.rglob("*.py")
}


def package(name):
    return name.split(".")[1]


def ours(names):
    return {name for name in names if name.startswith("navtropy.")}


def test_imports_go_one_way():
    against = [
        f"{module} imports {name}"
        for module, names in IMPORTS.items()
        for name in ours(names)
        if package(name) != package(module) and DEPTH[package(name)] >= DEPTH[package(module)]
    ]
    assert not against


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: names & IMPORTS.keys() for module, names in IMPORTS.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(IMPORTS)


def test_only_the_native_package_imports_numba():
    users = {module for module, names in IMPORTS.items() if names & {"numba", "llvmlite"}}
    assert {package(module) for module in users} == {"native"}


def test_the_maths_knows_no_configuration_clock_or_file():
    names = set().union(*(IMPORTS[module] for module in IMPORTS if package(module) == "markov"))
    assert {package(name) for name in ours(names)} <= {"markov", "arrays", "native", "times"}
    assert not names & {"io", "os", "pathlib", "socket", "sys", "time", "pydantic"}


def test_the_dependencies_are_exactly_what_is_imported():
    def plain(requirement):
        return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    modules = {name.split(".")[0] for names in IMPORTS.values() for name in names}
    libraries = modules - sys.stdlib_module_names - {"navtropy", "pydantic_core"}
    providers = packages_distributions()
    used = {plain(providers[library][0]) for library in libraries}
    used.add("crawler-user-agents")  # Its list is read as a file.
    declared = project["dependencies"] + project["optional-dependencies"]["aws"]
    assert used == set(map(plain, declared))
    pinned = set(re.findall(r"(?m)^([\w-]+)==", (ROOT / "constraints.txt").read_text()))
    extras = project["optional-dependencies"].values()
    assert used | {plain(name) for extra in extras for name in extra} <= pinned
