"""Simulated clicks as the lines that a real site would log."""

import orjson

from navtropy.simulation.clicks import Clicks
from navtropy.simulation.columns import decimals, formatted_seconds, lines, milliseconds, texts
from navtropy.simulation.scenario import Scenario

_WEBKIT = "AppleWebKit/537.36 (KHTML, like Gecko)"
_BROWSERS = texts(
    [
        f"Mozilla/5.0 (Windows NT 10.0; Win64; x64) {_WEBKIT} Chrome/140.0.0.0 Safari/537.36",
        f"Mozilla/5.0 (Linux; Android 10; K) {_WEBKIT} Chrome/140.0.0.0 Mobile Safari/537.36",
        "Mozilla/5.0 (X11; Linux x86_64; rv:143.0) Gecko/20100101 Firefox/143.0",
    ]
)


class Renderer:
    def __init__(self, scenario: Scenario) -> None:
        self._site = scenario.site
        self._paths = texts(scenario.shop.paths)
        # The last entry is the one that `NO_PAGE` selects.
        self._referrers = texts(
            [*(f"https://{scenario.site}{path}" for path in scenario.shop.paths), "-"]
        )

    def json(self, clicks: Clicks) -> bytes:
        return lines(
            f'{{"site":{orjson.dumps(self._site).decode()},"user":"u',
            decimals(clicks.users),
            '","page":"',
            self._paths.take(clicks.pages),
            '","ts":"',
            *formatted_seconds(clicks.times, "%Y-%m-%dT%H:%M:%S."),
            milliseconds(clicks.times),
            'Z"}',
        )

    def combined(self, clicks: Clicks) -> bytes:
        """Each user has an address of their own. The format has no place for the site."""
        users = clicks.users
        return lines(
            *("10.", decimals(users >> 16), ".", decimals(users >> 8 & 255)),
            *(".", decimals(users & 255)),
            *formatted_seconds(clicks.times, ' - - [%d/%b/%Y:%H:%M:%S +0000] "GET '),
            self._paths.take(clicks.pages),
            ' HTTP/1.1" 200 ',
            decimals(4000 + clicks.pages * 7919 % 30_000),
            ' "',
            self._referrers.take(clicks.referrers),
            '" "',
            _BROWSERS.take(users % len(_BROWSERS)),
            '"',
        )
