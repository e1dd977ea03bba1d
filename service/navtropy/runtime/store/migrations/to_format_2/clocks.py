"""Format 1 knew less of each stream. What is missing is learned again from the next clicks."""

from navtropy.state.part import Part, Parts
from navtropy.times import NEVER


def restart(parts: Parts) -> Parts:
    if merge := parts.get("merge"):
        merge.meta["clock"] = min(merge.meta["clocks"].values())
    if held := parts.get("reader/held"):
        totals, streams = parts["reader/totals"].meta, held.meta["streams"]
        # Only a stream with held clicks needs its time, so that they are released in their turn.
        clocks = {
            name: {
                "first": stream["newest"],
                "newest": stream["newest"],
                "heard_at": 0,
                "rhythm": {},
            }
            for name, stream in streams.items()
            if stream["held"]
        }
        for name, clock in clocks.items():
            clock |= {"users": [0], "times": streams[name]["last_times"][-1:]}
        meta = {
            "held": {name: streams[name]["held"] for name in clocks},
            "watermark": {"streams": clocks, "present": {}, "uptimes": [0, 0]},
            "times": [totals["until"], held.meta["clocks"][3] if streams else NEVER],
            "counts": [totals["released"], held.meta["late"]],
        }
        parts["reader/sources"].meta["tallies"] = {}
        parts["reader/held"] = Part(held.arrays, meta)
        parts["reader/dropped"] = Part(meta=parts.pop("reader/totals").meta["dropped"])
    return parts
