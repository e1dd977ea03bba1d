"""The chance of each link, given how the visitor came to the page.

Who arrives changes all the time, and what each kind of arrival does changes far less. A context is
a page, whether this is a landing, a return or a second visit, and as many of the pages before as
recur. So a link that is taken only after signing in is expected only then, and a campaign or a
script with a fixed route has contexts of its own, which simply fall idle when it stops.
"""

from typing import NamedTuple, Self

import numpy as np

from navtropy.arrays import Floats, Record, Records
from navtropy.detect.keys import KeySet, add, combined, find, recurs
from navtropy.detect.series import LINKS
from navtropy.detect.trials import DEEP, FIRST_VISIT, LANDING, LATE, RETURNED
from navtropy.detect.visitors import TRAIL
from navtropy.native.index import ABSENT
from navtropy.native.kernels import kernel
from navtropy.times import DAY

MAX_CONTEXTS = 2**15
SIGHTINGS = 6
"""How often a longer context must be seen in a day to be told from the shorter one."""
_SHORTEST = FIRST_VISIT | LANDING | RETURNED | DEEP

CELL = np.dtype([("tag", "u4"), ("trials", "f4"), ("hits", "f4")])


class Contexts(NamedTuple):
    keys: KeySet
    cells: Records
    """By context and link. A cell whose tag is not its link's is empty."""
    trials: Floats
    """Of the past week, in this context and the longer ones that lead through it."""

    @classmethod
    def empty(cls) -> Self:
        cells = np.zeros((MAX_CONTEXTS, LINKS), CELL)
        return cls(KeySet.empty(MAX_CONTEXTS), cells, np.zeros(MAX_CONTEXTS))

    def save(self) -> dict[str, Records]:
        size = len(self.keys.held)
        tables = {"cells": self.cells[:size].copy(), "context_trials": self.trials[:size].copy()}
        return self.keys.save("contexts") | tables

    def restore(self, arrays: dict[str, Records]) -> None:
        self.keys.restore("contexts", arrays)
        size = len(self.keys.held)
        self.cells[:size], self.trials[:size] = arrays["cells"], arrays["context_trials"]


@kernel
def context_of(contexts: Contexts, row: Record, trial: Record, prior_trials: float) -> int:
    """The longest known context of a trial in a series, or `ABSENT` if there is no room."""
    # A series that was dropped and has come back must not find its old contexts.
    key = combined(row["place"], row["born"] + (trial["flags"] & _SHORTEST))
    context = find(contexts.keys, key)
    if context == ABSENT:
        return add(contexts.keys, key)
    for back in range(TRAIL + 1):
        contexts.trials[context] += 1
        if back == TRAIL or not trial["trail"][back]:
            break
        key = combined(key, trial["trail"][back])
        longer = find(contexts.keys, key)
        if longer == ABSENT:
            new = not trial["flags"] & LATE
            if new and recurs(contexts.keys, key, SIGHTINGS, trial["due"], DAY):
                _add_longer(contexts, key, context, prior_trials)
            break
        context = longer
    return context


@kernel
def chance_of(cell: Record, link: Record, prior_trials: float) -> float:
    if cell["tag"] != link["tag"]:
        cell["tag"], cell["trials"], cell["hits"] = link["tag"], 0, 0
        if link["usual"]:
            cell["trials"], cell["hits"] = prior_trials, prior_trials * link["usual"]
    # One more trial at the link's own share keeps the chance above 0.
    return float(min((cell["hits"] + link["usual"]) / (cell["trials"] + 1), 1))


@kernel
def _add_longer(contexts: Contexts, key: np.uint64, shorter: int, prior_trials: float) -> None:
    longer = add(contexts.keys, key)
    if longer == ABSENT:
        return
    contexts.trials[longer] = SIGHTINGS
    for slot in range(LINKS):
        old, new = contexts.cells[shorter, slot], contexts.cells[longer, slot]
        scale = prior_trials / max(old["trials"], prior_trials)
        new["tag"] = old["tag"]
        new["trials"], new["hits"] = scale * old["trials"], scale * old["hits"]
