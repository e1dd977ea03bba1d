"""A small shop's events, made by plain code, and plain counts of them for any period."""

import json
from collections import Counter
from itertools import pairwise
from random import Random
from typing import NamedTuple

from navtropy.times import SECOND, to_datetime

OUTSIDE = "(outside)"
MINUTE, HOUR = 60, 3600
PRODUCTS = [
    f"/products/{kind}-{thing}"
    for kind in ("red", "blue", "big", "old", "new", "hot", "wet", "dry", "tin", "oak")
    for thing in ("kettle", "pot", "pan", "cup", "mug", "jar", "lid", "fork")
]
JAPANESE = "/商品/とても長い名前の電気ケトルとコーヒーメーカーのセット/レビュー一覧"
ARABIC, HEBREW = "/مقالات", "/עגלת קניות"
FOREIGN_SITE = "intl/ja"


class Session(NamedTuple):
    site: str
    device: str
    times: list[int]
    pages: list[str]


class Shop:
    """34 hours up to `now`, and a few minutes more. Times are in seconds.

    The cart's link to the checkout was dead for 19 minutes yesterday, and the checkout has not
    led on for three hours. One other site has foreign names, and one has been still for 31 hours.
    """

    def __init__(self, now):
        self.now, self.start = now, now - 34 * HOUR
        self.short_outage = range(now - 28 * HOUR, now - 28 * HOUR + 19 * MINUTE)
        self.long_outage = range(now - 3 * HOUR, now + HOUR)
        self._random = Random(1)
        self.sessions = [self._visit(time) for time in range(self.start, now + 20 * MINUTE, 11)]
        for time in range(now - HOUR, now + 20 * MINUTE, 30):
            pages = ["/", self._random.choice([ARABIC, JAPANESE]), HEBREW, JAPANESE + "/2ページ目"]
            self.sessions.append(Session(FOREIGN_SITE, "Mac", [*range(time, time + 4)], pages))
        self.sessions.append(Session("still", "Mac", [now - 31 * HOUR - 9], ["/"]))

    def _visit(self, time):
        random, times, pages = self._random, [], []
        page = "/" if random.random() < 0.7 else random.choice(PRODUCTS)
        while page:
            times.append(time)
            pages.append(page)
            time += random.randint(5, 30)
            page = self._next(page, time)
        return Session("shop", random.choice(["iPhone", "Windows"]), times, pages)

    def _next(self, page, time):
        chance, to = {
            "/": (0.9, self._random.choice(PRODUCTS)),
            "/cart": (0.8 * (time not in self.short_outage), "/checkout"),
            "/checkout": (0.7 * (time not in self.long_outage), "/checkout/done"),
            "/checkout/done": (0.3, f"/orders/{time}"),
        }.get(page, (0.7 * (page in PRODUCTS), "/cart"))
        return to if self._random.random() < chance else None

    def events(self):
        """Each event's time and line, in time order. Every session has a user of its own."""
        found = [
            {"ts": time, "site": site, "user": f"u{number}", "page": page, "device": device}
            for number, (site, device, times, pages) in enumerate(self.sessions)
            for time, page in zip(times, pages, strict=True)
        ]
        found.sort(key=lambda event: event["ts"])
        return [(event["ts"], json.dumps(event) + "\n") for event in found]

    def links(self, start, end, device=None, families=False):
        """The shop's clicks in a period, by the page before and the page clicked."""

        def name(page):
            if page.startswith("/orders/"):
                return "/orders/{id}"
            return "/products/*" if families and page in PRODUCTS else page

        return Counter(
            (name(source), name(target))
            for site, own_device, times, pages in self.sessions
            if site == "shop" and device in (None, own_device) and start <= times[-1]
            for time, (source, target) in zip(times, pairwise([OUTSIDE, *pages]), strict=True)
            if start <= time < end
        )


def ways_in(links, page):
    return {source: count for (source, target), count in links.items() if target == page}


def ways_on(links, page):
    """Whoever came and did not go on is under `(outside)`."""
    onward = {target: count for (source, target), count in links.items() if source == page}
    stopped = sum(ways_in(links, page).values()) - sum(onward.values())
    return onward | ({OUTSIDE: stopped} if stopped > 0 else {})


def iso(seconds):
    return f"{to_datetime(seconds * SECOND):%Y-%m-%dT%H:%M:%SZ}"


def bounds(start, end, prefix=""):
    return {f"{prefix}start": iso(start), f"{prefix}end": iso(end)}
