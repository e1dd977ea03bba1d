"""The browsers that visitors use."""

import numpy as np

from navtropy.arrays import Ints
from navtropy.simulation.access.draws import draw, weighted

_CHROME = "AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0"
_WEBKIT = "AppleWebKit/605.1.15 (KHTML, like Gecko)"
_WINDOWS, _MAC = "Windows NT 10.0; Win64; x64", "Macintosh; Intel Mac OS X 10_15_7"
_IPHONE = "iPhone; CPU iPhone OS 18_6 like Mac OS X"
_PERCENT = {
    f"({_WINDOWS}) {_CHROME} Safari/537.36": 27,
    f"({_WINDOWS}) {_CHROME} Safari/537.36 Edg/140.0.0.0": 7,
    f"({_WINDOWS}; rv:143.0) Gecko/20100101 Firefox/143.0": 4,
    f"({_MAC}) {_WEBKIT} Version/18.6 Safari/605.1.15": 6,
    f"({_MAC}) {_CHROME} Safari/537.36": 8,
    "(X11; Linux x86_64; rv:143.0) Gecko/20100101 Firefox/143.0": 2,
    f"({_IPHONE}) {_WEBKIT} Version/18.6 Mobile/15E148 Safari/604.1": 18,
    f"({_IPHONE}) {_WEBKIT} CriOS/140.0.7339.122 Mobile/15E148 Safari/604.1": 2,
    f"(iPad; CPU OS 18_6 like Mac OS X) {_WEBKIT} Version/18.6 Mobile/15E148 Safari/604.1": 2,
    f"(Linux; Android 10; K) {_CHROME} Mobile Safari/537.36": 20,
    "(Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) SamsungBrowser/28.0 "
    "Chrome/130.0.0.0 Mobile Safari/537.36": 4,
    "(compatible; Googlebot/2.1; +http://www.google.com/bot.html)": 0,
}
AGENTS = [f"Mozilla/5.0 {agent}" for agent in _PERCENT]
DESKTOP_CHROME, GOOGLEBOT = 0, len(AGENTS) - 1
IS_IPHONE = np.array(["(iPhone" in agent for agent in AGENTS])


def agents_of(users: Ints) -> Ints:
    """A user always has the same browser."""
    return weighted(list(_PERCENT.values()), draw(users.astype(np.uint64), "agent"))
