"""Tables as CSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice, repeat

import numpy as np

from navtropy.analysis.snapshot import LinkSnapshot
from navtropy.arrays import Records
from navtropy.counts.running import entropy
from navtropy.runtime.file_run import FileRun

Row = Sequence[object]

_ROWS_AT_ONCE = 50_000
# A spreadsheet runs a cell that starts like this, unless it is a plain number.
_FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?\Z)[=+\-@\t]")
# These would drive a terminal, and `csv` does not quote a carriage return, which ends a row.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def as_csv(rows: Iterable[Row]) -> Iterator[str]:
    rows = iter(rows)
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(some)
        yield text.getvalue()


def edges(links: LinkSnapshot, sites: Iterable[str]) -> Iterator[Row]:
    """Each site's busiest links first, and then by name."""
    yield "site", "from", "to", "count", "inferred"
    for site in sites:
        names = np.array([_inert(page) for page in links.pages(site)], object)
        counts, by_name = links.links(site).tocoo(), np.argsort(np.argsort(names))
        order = np.lexsort((by_name[counts.col], by_name[counts.row], -counts.data))
        ends = names[counts.row[order]], names[counts.col[order]]
        inferred = links.inferred(site)[counts.row[order], counts.col[order]]
        yield from zip(repeat(_inert(site)), *ends, counts.data[order].tolist(), inferred.tolist())


def pages(run: FileRun) -> Iterator[Row]:
    yield "site", "page", "rank", "cluster", "views"
    for site, analysis in run.analyses().items():
        ranks, clusters = analysis.model.ranks, analysis.groups.page_clusters.tolist()
        views = analysis.counts.views.tolist()
        for state in (np.argsort(-ranks[1:], kind="stable") + 1).tolist():
            page = _inert(analysis.counts.pages[state])
            yield _inert(site), page, float(ranks[state]), _group(clusters[state]), views[state]


def users(run: FileRun) -> Iterator[Row]:
    yield "site", "user", "clicks", "entropy", "cluster", "sessions"
    table = run.pipeline.sessionizer.shard.users
    for site, analysis in run.analyses().items():
        keys, name = analysis.counts.user_keys, _inert(site)
        records = table.records.take(table.rows(keys))
        columns = (
            records[field].tolist() for field in ("cost", "transitions", "clicks", "sessions")
        )
        for key, cluster, cost, transitions, clicks, sessions in zip(
            keys.tolist(), analysis.groups.user_clusters.tolist(), *columns, strict=True
        ):
            bits = entropy(cost, transitions, clicks)
            yield name, _inert(run.user_ids[key]), clicks, bits, _group(cluster), sessions


def table(columns: Mapping[str, Records]) -> Iterator[Row]:
    """Times are RFC 3339 in UTC, and truth is 1 or 0."""
    yield list(columns)
    inert = cache(_inert)
    for start in range(0, len(columns["site"]), _ROWS_AT_ONCE):
        cells: list[Iterable[object]] = []
        for column in (whole[start : start + _ROWS_AT_ONCE] for whole in columns.values()):
            if column.dtype.kind == "M":
                cells.append(np.datetime_as_string(column, timezone="UTC").tolist())
            else:
                cells.append(
                    map(inert, column) if column.dtype == object else column.astype(int).tolist()
                )
        yield from zip(*cells, strict=True)


def _inert(text: str) -> str:
    if not text.isprintable():
        text = _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text)
    return f"'{text}" if _FORMULA.match(text) else text


def _group(cluster: int) -> int | None:
    return None if cluster < 0 else cluster
