"""The real command, as a shell runs it."""

import subprocess
import sys

import pytest

from navtropy.cli import COMMANDS

NAVTROPY = [sys.executable, "-m", "navtropy"]


def run(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.run([*NAVTROPY, *arguments], stdin=subprocess.DEVNULL, **options)


def test_no_arguments_list_every_command():
    result = run()
    listed = result.stdout.partition("Commands:\n")[2]
    assert result.returncode == 0
    assert all(f"  {command} " in listed for command in COMMANDS)


def test_the_version_needs_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "navtropy", "--version"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stdout.startswith("navtropy 0.")
    assert "typer" in result.stderr
    assert "numpy" not in result.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "expected"),
    [
        (["analyse"], 2, "No such command 'analyse'"),
        (["check"], 2, "Missing argument 'FILE'. (see navtropy check --help)"),
        (["analyze", "--jsno", "a.log"], 2, "--json"),
        (["check", "a.log", "--config", "absent.toml"], 1, "absent.toml: No such file"),
        (["check", "a\n\x1b[2J.log"], 1, r"a\n\x1b[2J.log: No such file"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, arguments, status, expected):
    result = run(*arguments, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (status, "")
    [line] = result.stderr.splitlines()
    assert line.startswith("navtropy: ")
    assert expected in line


def test_a_reader_that_leaves_causes_no_noise():
    command = [*NAVTROPY, "simulate", "--duration", "6h"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"{")
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.skipif(sys.platform != "linux", reason="/dev/full is Linux's")
def test_output_that_cannot_be_written_gets_one_line():
    with open("/dev/full", "w") as full:  # noqa: PTH123
        result = run("--version", stdout=full)
    assert (result.returncode, result.stderr) == (1, "navtropy: No space left on device\n")


def test_a_log_line_cannot_be_forged():
    script = (
        "import logging, navtropy.cli as cli; cli._start_logging();"
        "logging.getLogger('navtropy.x').info('saw %s', 'é\\nERROR\\x1b[2J\\u202e')"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stderr.endswith(r" INFO saw é\nERROR\x1b[2J\u202e" + "\n")
