"""How far the running entropy is from equation 12 after 100 million clicks."""

import argparse
import math

import numpy as np

from navtropy.clicks.batch import CLICK, page_key
from navtropy.clicks.dictionary import PageDictionary
from navtropy.config.settings import Settings
from navtropy.runtime.messages import InputReport, OrderedClicks
from navtropy.runtime.pipeline import Pipeline

PAGES, USERS, BATCH = 200, 100, 1_000_000


def equation_12(counts):
    """In one pass over the final counts, with exact summation."""
    sources, targets = np.nonzero(counts)
    taken = counts[sources, targets]
    return math.fsum(taken * np.log2(counts.sum(axis=1)[sources] / taken)) / taken.sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clicks", type=int, default=100_000_000)
    total = parser.parse_args().clicks

    pipeline, random = Pipeline(Settings(), live=False, quick=True), np.random.default_rng(0)
    names = [("site", f"/p{page}") for page in range(PAGES)]
    known = PageDictionary()
    numbers = known.admit(np.array([page_key(*name) for name in names], np.uint64), names)

    # The users take turns and never pause, so each has one session. State PAGES is (outside).
    counts, users = np.zeros((USERS, PAGES + 1, PAGES + 1), np.int64), np.arange(USERS)
    last = np.full((1, USERS), PAGES)
    for start in range(0, total, BATCH):
        pages = (PAGES * random.random((BATCH // USERS, USERS)) ** 3).astype(np.int64)
        np.add.at(counts, (users, np.vstack([last, pages[:-1]]), pages), 1)
        last = pages[-1:]
        clicks = np.zeros(BATCH, CLICK)
        clicks["time"], clicks["page"] = start + np.arange(BATCH), numbers[pages.ravel()]
        clicks["user"] = np.tile(users, BATCH // USERS)
        pipeline.count(OrderedClicks(clicks, known, start + BATCH))
    pipeline.finish()
    counts[users, last[0], PAGES] += 1

    site = pipeline.status(InputReport()).totals.site("site")
    worst = max(
        abs(pipeline.sessionizer.profile(user).entropy - equation_12(counts[user]))
        for user in users
    )
    print(f"{site.clicks:,} clicks by {USERS} users on {PAGES} pages")
    print(f"site:       off by {abs(site.entropy - equation_12(counts.sum(axis=0))):.1e} bits")
    print(f"worst user: off by {worst:.1e} bits")


if __name__ == "__main__":
    main()
