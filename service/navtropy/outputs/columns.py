"""The sessions of some files, and their links by period, as columns."""

import numpy as np

from navtropy.analysis.recorder import SessionRecorder
from navtropy.arrays import Records
from navtropy.errors import NavtropyError
from navtropy.runtime.file_run import FileRun
from navtropy.simulation.notation import duration
from navtropy.times import SECOND

Columns = dict[str, Records]


def period(text: str) -> int:
    if (length := duration(text)) < SECOND:
        raise NavtropyError(f"{text!r} is too short for a period: give one such as 5m or 1h")
    return length


def sessions(run: FileRun, recorder: SessionRecorder) -> Columns:
    """A row for each page of each session."""
    steps = recorder.steps(run.pipeline.pages.outside, run.user_ids)
    sites, pages = _names(run)
    users, places = np.unique(steps["user"], return_inverse=True)
    ids = np.array([run.user_ids[key] for key in users.tolist()], object)
    firsts = np.searchsorted(steps["session"], steps["session"])
    return {
        "site": sites[steps["page"]],
        "session": steps["session"] + 1,
        "user": ids[places],
        "step": np.arange(len(steps)) - firsts + 1,
        "time": steps["time"].astype("M8[us]"),
        "page": pages[steps["page"]],
        "inferred": steps["inferred"].copy(),
    }


def links(run: FileRun, recorder: SessionRecorder, every: int) -> Columns:
    """A row for each link in each period. An exit falls in the period of the last page."""
    table = run.pipeline.pages
    steps = recorder.steps(table.outside)
    outside = table.outside[table.site_of[steps["page"]]]
    firsts = np.diff(steps["session"], prepend=-1) != 0
    lasts = np.roll(firsts, -1)
    sources = np.append(np.where(firsts, outside, np.roll(steps["page"], 1)), steps["page"][lasts])
    targets = np.append(steps["page"], outside[lasts])
    periods = np.append(steps["time"], steps["time"][lasts]) // every * every
    inferred = np.append(steps["inferred"], np.zeros(lasts.sum(), np.bool_))

    sites, pages = _names(run)
    by_name = np.argsort(np.argsort(pages, kind="stable"))
    site_order = np.argsort(np.argsort(np.array(table.site_names, object)))
    keys = by_name[targets], by_name[sources], periods, site_order[table.site_of[sources]]
    order = np.lexsort(keys)
    starts = np.flatnonzero(np.any([np.diff(key[order], prepend=-1) for key in keys], axis=0))
    rows = order[starts]
    return {
        "site": sites[sources[rows]],
        "time": periods[rows].astype("M8[us]"),
        "from": pages[sources[rows]],
        "to": pages[targets[rows]],
        "count": np.diff(starts, append=len(order)),
        "inferred": np.add.reduceat(inferred[order], starts, dtype=np.int64),
    }


def _names(run: FileRun) -> tuple[Records, Records]:
    """Each page's site and name."""
    table = run.pipeline.pages
    return np.array(table.site_names, object)[table.site_of], np.array(table.names, object)
