"""Format 1 inferred no step, learned nothing from requests, and kept no failures."""

import numpy as np

from navtropy.state.part import Part, Parts


def start_empty(parts: Parts) -> Parts:
    if links := parts.get("aggregator/links"):
        links.arrays["inferred"] = np.zeros_like(links.arrays["counts"])
        links.meta = {"taken_back": {}, "lost": {}}
        parts["aggregator/failures/hour"] = Part(meta={"hour": 0, "rows": []})
    for name, part in parts.items():
        if name.startswith("summaries/"):
            message(part)
    return parts


def message(part: Part) -> Part:
    if "shard" in part.meta:
        part.meta["learned"] = []
    return part
