"""The built wheel is the whole product: it runs away from the checkout."""

import json
import os
import subprocess
import sys
import zipfile

from tests.support.needs import ROOT


def test_the_wheel_holds_every_file_and_runs_elsewhere(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if name.startswith("navtropy/")}
    service = ROOT / "service"
    sources = (path for path in service.rglob("*") if "__pycache__" not in path.parts)
    assert packed == {str(path.relative_to(service)) for path in sources if path.is_file()}

    target = tmp_path / "installed"
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-compile"]
    subprocess.run([*install, "--target", target, wheel], check=True, capture_output=True)

    def run(*command):
        environment = os.environ | {"PYTHONPATH": str(target)}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    found = run(sys.executable, "-c", "import navtropy; print(navtropy.__file__)")
    assert found.startswith(str(target))
    events = run(target / "bin" / "navtropy", "simulate", "--duration", "1h").splitlines()
    assert json.loads(events[0]).keys() >= {"user", "page", "ts"}
