import os
import subprocess
import sys

FULL_DISK = """
import resource
from navtropy.arrays import kernel

@kernel
def successor(number):
    return number + 1

resource.setrlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
print(successor(1))
"""


def test_a_kernel_runs_though_it_cannot_be_kept_on_disk(tmp_path):
    (tmp_path / "script.py").write_text(FULL_DISK)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    output = subprocess.check_output([sys.executable, tmp_path / "script.py"], env=environment)
    assert output == b"2\n"
