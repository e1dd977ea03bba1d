"""Traffic of awkward shapes, as tables of events in time order."""

import numpy as np
import polars as pl

from benchmarks.measuring import first_clicks, shop
from navtropy.simulation.clicks import Clicks
from navtropy.simulation.scenario import MONDAY
from navtropy.times import DAY


def _named(prefix, numbers):
    return prefix + pl.Series(numbers).cast(pl.String)


def _shop(events, pages=50, days=7):
    scenario = shop(events, pages, days)
    clicks = Clicks.merged(list(first_clicks(scenario, events)))
    return pl.DataFrame(
        {
            "user": _named("u", clicks.users),
            "page": pl.Series(scenario.shop.paths).gather(clicks.pages),
            "ts": clicks.times // 1000,
            "number": clicks.users,
        }
    ).with_columns(site=pl.lit("shop.example"))


def _thin_year(events):
    """Each session keeps its pace, but is moved so that all of them fill a year."""
    table, first = _shop(events), MONDAY // 1000
    start = pl.col("ts").diff().over("user").fill_null(2**40) > 1_800_000
    began = pl.when(start).then("ts").forward_fill().over("user")
    stretch = 365 * DAY // 1000 // (table["ts"].max() - first)
    return table.with_columns(ts=pl.col("ts") + (began - first) * stretch).sort("ts")


SHAPES = {
    "shop": _shop,
    "large shop": lambda n: _shop(n, pages=max(n // 20, 50)),
    "1,000 sites": lambda n: _shop(n).with_columns(site=pl.format("s{}", pl.col("number") % 1000)),
    "one user": lambda n: _shop(n).with_columns(user=pl.lit("u0")),
    "one click a user": lambda n: _shop(n).with_columns(user=_named("u", np.arange(n))),
    "every URL new": lambda n: _shop(n).with_columns(page=_named("/item/p", np.arange(n))),
    "long URLs": lambda n: _shop(n, 2000).with_columns(page="/long-way-down" * 60 + pl.col("page")),
    "a thin year": _thin_year,
}


def events_of(shape, events):
    return SHAPES[shape](events).select("site", "user", "page", "ts")
