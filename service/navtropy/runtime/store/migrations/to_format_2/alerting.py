"""Format 1 had another detector. Its time buckets, charts and alerts are kept, and its tests not.

The new detector counts visitors and their routes, which the buckets do not hold. A site that had
finished learning is tested again after a few hours.
"""

from typing import Any

import numpy as np
import orjson

from navtropy.alerts.activity import ACTIVITY
from navtropy.alerts.seasonality import SEASONS
from navtropy.arrays import converted
from navtropy.counts.buckets import ROW
from navtropy.detect.detector import Detector
from navtropy.detect.errors import ERROR
from navtropy.state.part import Part, Parts, prefixed, under
from navtropy.times import MINUTE

_OLD, _NEW = "aggregator/watch", "aggregator/alerting"
_MOVE = 64  # The unit of the counts of moves.


def replace_detector(parts: Parts) -> Parts:
    old = under(_OLD, parts)
    if not old:
        return parts
    live = old["live"].arrays
    now = int(live["cursor"]["minute"][0])
    for part in old.values():
        for name, array in part.arrays.items():
            if "early" in (array.dtype.names or ()):
                part.arrays[name] = converted(array, ROW)
    sites = live["sites"][: _site_count(parts)]
    kept = {name: live[name] for name in ("cursor", "rows", "open_rows", "points")}
    no_failures: dict[str, Any] = {"waiting": ERROR, "sources": np.int32, "keys": np.uint64}
    new = {name: part for name, part in old.items() if name not in ("habits", "sources")} | {
        "live": Part(kept | {"sites": converted(live["sites"], ACTIVITY)}),
        "seasons": Part({"seasons": converted(old["habits"].arrays["habits"], SEASONS)}),
        "moves": _moves(old, now),
        "detector": _detector(sites, now),
        "inputs": Part(
            {name: np.zeros(0, kind) for name, kind in no_failures.items()}, {"paths": []}
        ),
        "open": _incidents(old["open"]),
        "ended": _incidents(old["ended"]),
    }
    others = {name: part for name, part in parts.items() if not name.startswith(_OLD)}
    return others | prefixed(_NEW, new)


def _site_count(parts: Parts) -> int:
    return len(parts["pages/sites"].meta["site_names"])


def _moves(old: Parts, now: int) -> Part:
    rows = [old["live"].arrays["rows"]] + [
        part.arrays[f"{hour}.totals"]
        for part in old.values()
        for hour, _ in part.meta.get("hours", ())
        if hour >= now // 60 - 7 * 24
    ]
    week = np.concatenate(rows)
    counts = np.bincount(week["link"], week["transitions"]).astype(np.int64)
    return Part({"by_link": counts * _MOVE})


def _detector(sites: np.ndarray, now: int) -> Part:
    detector = Detector(0)
    detector.time = now * MINUTE
    detector.fit(np.zeros(len(sites), np.uint64))
    detector.tables.sites["ready"] = sites["trusted_from"] * MINUTE
    part = detector.afresh().save()
    return Part(part.arrays, part.meta)


def _incidents(part: Part) -> Part:
    def incident(old: dict[str, Any]) -> dict[str, Any]:
        alert = old["alert"]
        alert["severity"] = "warning" if alert["kind"] == "entropy" else "critical"
        if alert["kind"] == "transition" and alert["evidence"]:
            alert["page"] = alert["evidence"][0]["from"]
        return {"alert": alert, "site": old["site"]}

    incidents = [incident(old) for old in orjson.loads(part.arrays["json"].tobytes())]
    return Part({"json": np.frombuffer(orjson.dumps(incidents), np.uint8)})
