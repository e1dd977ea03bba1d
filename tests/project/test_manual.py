"""The manual's commands work as they are written, and its list of routes is whole."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from navtropy.outputs.api.app import create_app
from tests.support.needs import ROOT


def page(name):
    return (ROOT / "docs" / name).read_text()


def test_getting_started_finds_the_broken_link(tmp_path):
    [commands] = re.findall(r"```sh\n(navtropy .*?)```", page("getting-started.md"), re.DOTALL)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "text": True}
    assert "/cart → /checkout fell" in subprocess.check_output(["sh", "-ec", commands], **options)
    assert (tmp_path / "edges.csv").read_text().startswith("site,from,to,count,inferred\n")
    assert (tmp_path / "report.html").stat().st_size

    report = subprocess.check_output(["sh", "-c", "navtropy analyze --json shop.log"], **options)
    [site] = json.loads(report)["sites"].values()
    assert len(site["alerts"]) == 1
    assert [field for field in site if f"`{field}`" not in page("api.md")] == []


def test_the_api_page_lists_every_route():
    served = {
        f"{method.upper()} {path.removeprefix('/api/v1')}"
        for path, methods in create_app(None).openapi()["paths"].items()
        for method in methods
        if path.startswith("/api/v1")
    }
    assert set(re.findall(r"^\| `([A-Z]+ /\S+)`", page("api.md"), re.MULTILINE)) == served
