"""How often the 95% interval holds the true entropy, and how wide it is."""

import numpy as np

from navtropy import Chain
from tests.support.chains import dense_entropy, random_site, two_sections
from tests.support.sequences import M1, draw_sessions


def measure(name, matrix, clicks, runs):
    truth = dense_entropy(matrix)
    low, high = np.transpose(
        [
            Chain.from_sessions(draw_sessions(matrix, clicks, seed), order=1).entropy_interval
            for seed in range(runs)
        ]
    )
    held = np.count_nonzero((low <= truth) & (truth <= high))
    print(
        f"{name}, {clicks:,} clicks: holds {truth:.3f} in {held} of {runs} runs; mean "
        f"[{low.mean():.3f}, {high.mean():.3f}], widest {(high - low).max():.4f}"
    )


def main():
    for clicks, runs in ((200, 200), (2_000, 200), (20_000, 200), (1_000_000, 40)):
        measure("M1", M1, clicks, runs)
    for links, skew in ((3, 0), (20, 0), (20, 1), (200, 1)):
        site = random_site(2_000, links, skew=skew).toarray()
        measure(f"2,000 pages, {links} links each, Zipf {skew}", site, 20_000, 50)
    measure("Two sections", two_sections(), 20_000, 200)


if __name__ == "__main__":
    main()
