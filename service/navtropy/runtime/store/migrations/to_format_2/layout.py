"""Format 1 named parts differently in a folder, in a partition and in the sums of a group."""

import numpy as np

from navtropy.state.part import Part, Parts, prefixed, under


def by_stage(parts: Parts) -> Parts:
    if "identity" in parts:
        return _of_folder(parts)
    return _of_partition(parts) if "reading/own" in parts else _of_sums(parts)


def message(part: Part) -> Part:
    if "erase" in part.meta:
        fields = {"site": part.meta.pop("erase"), "user": int(part.arrays["rows"]["user"][0])}
        part.meta["command"] = {"name": "EraseUser", "fields": fields}
    if "shard" in part.meta:
        totals = {name: part.meta.pop(name) for name in ("users", "open", "evicted", "cut_short")}
        part.meta |= {"totals": totals, "dropped": {}}
    return part


def _of_folder(parts: Parts) -> Parts:
    pages, own, clock = _split(parts["pages"]), parts["input"].meta, parts["shard"].meta["clock"]
    links = parts["links"].arrays
    exits = np.isin(links["keys"].view(np.int32)[::2], pages["sites"].arrays["outside"])
    released = int(links["counts"][~exits].sum())
    totals = {"dropped": own["dropped"], "released": released, "until": clock}
    return {
        **prefixed("pages", pages),
        **_reader(parts, pages, totals),
        **_sessionizer(parts),
        **_aggregator(parts, own["first_click"], clock),
        "identity": parts["identity"],
    }


def _of_partition(parts: Parts) -> Parts:
    reading, counting = under("reading", parts), under("counting", parts)
    totals = reading["own"].meta | {"released": reading["own"].meta["sent"]}
    return {
        **prefixed("pages", under("pages", counting)),
        **_reader(reading, under("pages", reading), totals),
        **_sessionizer(counting),
        "merge": counting["merge"],
        "partition": counting["own"],
    }


def _of_sums(parts: Parts) -> Parts:
    clock = min(parts["merge"].meta["clocks"].values())
    return {
        **prefixed("pages", _split(parts["pages"])),
        **_aggregator(parts, parts["own"].meta["first_click"], clock),
        **{f"summaries/{n}": message(part) for n, part in under("census", parts).items()},
        "merge": parts["merge"],
    }


def _split(pages: Part) -> Parts:
    sites = Part({"outside": pages.arrays.pop("outside")}, {"site_names": pages.meta["site_names"]})
    return {"0": Part(pages.arrays, {"names": pages.meta["names"]}), "sites": sites}


def _reader(parts: Parts, pages: Parts, totals: dict[str, object]) -> Parts:
    """Held clicks were numbered by a page table, and now have a dictionary of their own."""
    blocks = [pages[str(number)] for number in range(len(pages) - 1)]
    keys, site_of = (np.concatenate([b.arrays[n] for b in blocks]) for n in ("keys", "site_of"))
    names = [name for block in blocks for name in block.meta["names"]]
    held, site_names = parts["held"].arrays["held"], pages["sites"].meta["site_names"]
    used, held["page"] = np.unique(held["page"], return_inverse=True)
    listed = [(site_names[site_of[page]], names[page]) for page in used.tolist()]
    return {
        "reader/pages": Part({"keys": keys[used]}, {"names": listed}),
        "reader/held": parts["held"],
        "reader/sources": parts["intake"],
        "reader/totals": Part(meta=totals),
    }


def _sessionizer(parts: Parts) -> Parts:
    own = {name: part for name, part in parts.items() if name.startswith(("shard", "users/"))}
    return prefixed("sessionizer", own | {"dropped": Part()})


def _aggregator(parts: Parts, first_click: int | None, clock: int) -> Parts:
    own = {n: part for n, part in parts.items() if n.startswith(("links", "histories", "watch/"))}
    own["times"] = Part(meta={"first_click": first_click, "clock": clock})
    published = {"notifier": parts["courier"], "groups": parts["groups"], "health": _health(parts)}
    return prefixed("aggregator", own) | published


def _health(parts: Parts) -> Part:
    saved = parts["watch/sources"].meta
    opened = {
        f"{'unreachable' if name in saved['unreachable'] else 'silent'} {name}": alert
        for name, alert in saved["open"].items()
    }
    return Part(meta={"open": opened, "ended": saved["ended"]})
