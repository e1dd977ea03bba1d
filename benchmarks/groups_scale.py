"""The CPU time and memory of grouping, and interest vectors against the dense solve."""

import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from navtropy.analysis.groups import GroupAnalysis
from navtropy.config.groups import GroupSettings
from navtropy.markov.groups.views import link_graph
from tests.support.planted import plant, visitor
from tests.support.tendency import dense_interest

SITES = {
    "100,000 users, 5,000 pages, walks": (5_000, 100_000, {"links": 5}),
    "100,000 users, 5,000 pages, draws": (5_000, 100_000, {}),
    "50,000 users, 100,000 pages, walks": (100_000, 50_000, {"links": 5}),
}


def timed(function, *arguments):
    started = time.process_time()
    return function(*arguments), time.process_time() - started


def measure(path):
    planted = pickle.loads(path.read_bytes())
    found = GroupAnalysis(planted.counts, GroupSettings())
    summary, seconds = timed(found.summary)
    # Unlike getrusage, this peak does not start from that of the parent process.
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    print(f"  {len(summary.user_groups)} groups in {seconds:.1f} s, peak {int(peak) >> 10} MiB")
    found.user(visitor([1, 2, 3]))
    print(f"  one user's look-up: {timed(found.user, visitor(range(1, 30)))[1] * 1000:.0f} ms")
    if len(planted.counts.pages) < 10_000:
        compare(planted.counts, found.matrix)


def compare(counts, matrix):
    interests, views = matrix.interests, matrix.views[:200]
    graph = link_graph(counts.links, matrix.is_page)
    vectors, seconds = timed(interests.vectors, views)
    alone = timed(interests.vectors, views[:1])[1]
    coefficients = (interests.relevance, 1, 1, interests.novelty)
    exact, dense = timed(dense_interest, graph, views[:1].toarray()[0], *coefficients)
    each = seconds / len(vectors)
    print(
        f"  {graph.nnz:,} links; an interest vector: dense {dense:.1f} s, "
        f"{each * 1000:.1f} ms in a batch ({dense / each:.0f}×), "
        f"{alone * 1000:.1f} ms alone ({dense / alone:.0f}×); "
        f"largest difference {np.abs(vectors[0] - exact).max():.0e}"
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "site")
        for name, (pages, users, options) in SITES.items():
            path.write_bytes(pickle.dumps(plant(1000, 6, pages, users, **options)))
            print(name, flush=True)
            subprocess.run([sys.executable, "-m", __spec__.name, path], check=True)


if __name__ == "__main__":
    measure(Path(sys.argv[1])) if sys.argv[1:] else main()
