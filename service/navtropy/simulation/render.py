"""Simulated clicks as the lines that a real site would log."""

import io

import numpy as np
import orjson
import polars as pl

from navtropy.arrays import Ints
from navtropy.simulation.clicks import Clicks
from navtropy.simulation.scenario import Scenario
from navtropy.times import SECOND

_WEBKIT = "AppleWebKit/537.36 (KHTML, like Gecko)"
_BROWSERS = pl.Series(
    [
        f"Mozilla/5.0 (Windows NT 10.0; Win64; x64) {_WEBKIT} Chrome/140.0.0.0 Safari/537.36",
        f"Mozilla/5.0 (Linux; Android 10; K) {_WEBKIT} Chrome/140.0.0.0 Mobile Safari/537.36",
        "Mozilla/5.0 (X11; Linux x86_64; rv:143.0) Gecko/20100101 Firefox/143.0",
    ]
)


class Renderer:
    def __init__(self, scenario: Scenario) -> None:
        self._site = scenario.site
        self._paths = pl.Series(scenario.shop.paths)
        # The last entry is the one that `NO_PAGE` selects.
        self._referrers = (f"https://{scenario.site}" + self._paths).append(pl.Series(["-"]))

    def json(self, clicks: Clicks) -> bytes:
        milliseconds = pl.Series(clicks.times // 1000 % 1000).cast(pl.String).str.zfill(3)
        return _lines(
            f'{{"site":{orjson.dumps(self._site).decode()},"user":"u',
            pl.Series(clicks.users),
            '","page":"',
            self._paths.gather(clicks.pages),
            '","ts":"',
            _seconds(clicks.times, "%Y-%m-%dT%H:%M:%S."),
            milliseconds,
            'Z"}',
        )

    def combined(self, clicks: Clicks) -> bytes:
        """Each user has an address of their own. The format has no place for the site."""
        users = clicks.users
        return _lines(
            *("10.", pl.Series(users >> 16), ".", pl.Series(users >> 8 & 255)),
            *(".", pl.Series(users & 255)),
            _seconds(clicks.times, ' - - [%d/%b/%Y:%H:%M:%S +0000] "GET '),
            self._paths.gather(clicks.pages),
            ' HTTP/1.1" 200 ',
            pl.Series(4000 + clicks.pages * 7919 % 30_000),
            ' "',
            self._referrers.gather(clicks.referrers),
            '" "',
            _BROWSERS.gather(users % len(_BROWSERS)),
            '"',
        )


def _seconds(times: Ints, layout: str) -> pl.Series:
    """Formatting a date is slow, so each second of these ordered times is formatted once."""
    seconds = times // SECOND
    first = np.diff(seconds, prepend=seconds[:1] - 1) > 0
    texts = pl.Series(seconds[first] * SECOND).cast(pl.Datetime("us")).dt.strftime(layout)
    return texts.gather(np.cumsum(first) - 1)


def _lines(*pieces: str | pl.Series) -> bytes:
    output = io.BytesIO()
    lines = pl.select(pl.concat_str(map(pl.lit, pieces)))
    lines.write_csv(output, include_header=False, quote_style="never")
    return output.getvalue()
