"""Format 1 had no markers, mutes or steps, and kept one list of firing alerts for all receivers."""

from typing import Any

import numpy as np

from navtropy.counts.steps import STEP
from navtropy.state.part import Part, Parts


def add(parts: Parts) -> Parts:
    if "notifier" not in parts:
        return parts
    no_steps = Part({"steps": np.zeros(0, STEP)}, {"complete_from": None, "chunks": []})
    return parts | {
        "notifier": Part(meta=_by_receiver(parts["notifier"].meta)),
        "aggregator/steps/open": no_steps,
        "aggregator/annotations": Part(meta={"markers": [], "mutes": [], "goals": [], "worth": []}),
        "aggregator/releases": Part(meta={"first": {}, "unnamed": [], "known": []}),
    }


def _by_receiver(meta: dict[str, Any]) -> dict[str, Any]:
    """Every receiver was told of every alert then, with a severity that followed from its kind."""

    def notice(old: dict[str, Any]) -> dict[str, Any]:
        severity = "warning" if old["alert"]["kind"] == "entropy" else "critical"
        return {
            "alert": old["alert"] | {"severity": severity},
            "labels": {"severity": severity},
            "since": old["since"],
            "until": old["since"] if old["alert"]["ended"] else None,
        }

    firing = [notice(old) for old in meta["firing"]]
    return {
        "open": [each["alert"]["id"] for each in firing],
        "ended": meta["resolved"],
        "receivers": {
            key: {"firing": firing, "waiting": [notice(old) for old in waiting]}
            for key, waiting in meta["waiting"].items()
        },
    }
