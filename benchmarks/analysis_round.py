"""One round of the first paper's analysis, and a prediction request, up to 2M edges."""

import time
import tracemalloc

import numpy as np

from navtropy.analysis.model import ModelAnalysis
from navtropy.config.model import ModelSettings
from navtropy.counts.view import SiteCounts
from navtropy.markov.chain.sessions import count_sessions
from tests.support.model_routes import model_client
from tests.support.sequences import count_users


def site(pages, edges):
    """Clicks on any page, mixed with clicks among a few that depend on the last two pages."""
    random = np.random.default_rng(0)
    length, sessions = 8, int(edges / 5.6)
    views = np.empty((sessions, length), np.int32)
    for step in range(length):
        anywhere = 1 + (pages * random.random(sessions) ** 2).astype(np.int32)
        habit = 1 + (views[:, step - 1] + 7 * views[:, step - 2]) % 30 if step > 1 else anywhere
        views[:, step] = np.where(random.random(sessions) < 0.5, habit, anywhere)
    links, histories = count_sessions(views.ravel(), np.full(sessions, length), pages + 1, 3)
    names = ["(outside)", *(f"/page/{page}" for page in range(1, pages + 1))]
    return SiteCounts("big", names, links, histories, count_users([], names), np.empty(0, "u8"), 0)


def analysis_round(counts):
    analysis = ModelAnalysis(counts, ModelSettings(goals=("/page/100",)))
    assert analysis.summary().goals[0].chance
    assert analysis.entropy_interval
    analysis.pages(by="entropy_share"), analysis.clones(), analysis.trails()
    return analysis


def prediction_milliseconds(analysis):
    """Through the route, with the test client's own cost included."""
    busiest = [[*clone.after, clone.page] for clone in analysis.clones(100)]
    times = []
    with model_client(analysis) as client:
        for history in [[], ["/page/1"]] * 50 + busiest:
            started = time.process_time()
            client.get("/predict", params={"page": history}).raise_for_status()
            times.append(time.process_time() - started)
    return np.percentile(times, [50, 99]) * 1000


def main():
    for pages, edges in ((10_000, 200_000), (100_000, 2_000_000)):
        counts = site(pages, edges)
        started = time.process_time()
        analysis = analysis_round(counts)
        seconds = time.process_time() - started
        tracemalloc.start()
        analysis_round(counts)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(
            f"{pages:,} pages, {counts.links.nnz:,} edges, {len(counts.histories.targets):,} "
            f"histories, {analysis.model.clones:,} clones: round {seconds:.2f} CPU-s, peak "
            f"{peak / 2**20:.0f} MiB ({peak / counts.links.nnz:.0f} bytes an edge)"
        )
        median, worst = prediction_milliseconds(analysis)
        print(f"  prediction request: median {median:.2f} ms, 99th percentile {worst:.2f} ms")


if __name__ == "__main__":
    main()
