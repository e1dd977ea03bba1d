import os
import subprocess
import sys

FULL_DISK = """
import resource
from navtropy.native.kernels import kernel

@kernel
def successor(number):
    return number + 1

resource.setrlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
print(successor(1))
"""

TWO_KERNELS = """
import logging
from navtropy.native.kernels import kernel

@kernel
def double(number):
    return 2 * number

@kernel
def total(number):
    return number + double(1) + double(2)

logging.basicConfig(level=logging.INFO)
print(total(1), double(1))
"""

TUPLE_KERNEL = """
from typing import NamedTuple
from navtropy.native.kernels import kernel

class {name}(NamedTuple):
    size: int

@kernel
def size_of(table):
    return table.size

print(size_of({name}(3)))
"""


def test_a_kernel_runs_though_it_cannot_be_kept_on_disk(tmp_path):
    (tmp_path / "script.py").write_text(FULL_DISK)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    output = subprocess.check_output([sys.executable, tmp_path / "script.py"], env=environment)
    assert output == b"2\n"


def test_an_edit_reaches_the_compiled_code_of_every_caller(tmp_path):
    header = "from navtropy.native.kernels import kernel\n"
    sources = {
        "__init__": "",
        "outer": "from loops import inner\n@kernel\ndef total(): return inner.part() + 1",
        "inner": "from loops.sizes import SIZE\n@kernel\ndef part(): return 10 * SIZE",
        "sizes": "SIZE = 1",
    }
    (tmp_path / "loops").mkdir()

    def total(**edits):
        for name, source in edits.items():
            (tmp_path / "loops" / f"{name}.py").write_text(header + source)
        script = "from loops.outer import total; print(total(), len(total.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-Bc", script], cwd=tmp_path).split()

    assert total(**sources) == [b"11", b"0"]
    assert total() == [b"11", b"1"]
    assert total(sizes="SIZE = 2") == [b"21", b"0"]
    assert total(inner=sources["inner"].replace("10", "50")) == [b"101", b"0"]


def test_compiling_is_announced_once_and_only_when_it_happens(tmp_path):
    (tmp_path / "script.py").write_text(TWO_KERNELS)
    run = [sys.executable, tmp_path / "script.py"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    first, second = (subprocess.run(run, env=environment, capture_output=True) for _ in range(2))
    assert first.stdout == second.stdout == b"7 2\n"
    assert (first.stderr.count(b"compiling"), second.stderr) == (1, b"")


def test_old_compiled_code_is_replaced_though_it_names_a_class_that_is_gone(tmp_path):
    for name in ("Old", "Renamed"):
        (tmp_path / "tables.py").write_text(TUPLE_KERNEL.format(name=name))
        output = subprocess.check_output([sys.executable, "-Bc", "import tables"], cwd=tmp_path)
        assert output == b"3\n"
