"""How a visitor came to a page: by the tags in its URL, or else by the kind of its referrer."""

import re

import numpy as np

from navtropy.arrays import Records
from navtropy.clicks.memo import Verdicts
from navtropy.clicks.segments import Arrival
from navtropy.native.texts import Texts

_COUNTRY = r"(?:com?\.)?[a-z]{2,3}"
_HOSTS = {
    Arrival.EMAIL: r"(?:.*\.)?(?:web)?mail\..*|outlook\.(?:live|office)\.com|com.google.android.gm",
    Arrival.ADVERT: r"(?:.*\.)?(?:doubleclick\.net|google(?:adservices|syndication)\.com)",
    Arrival.SEARCH: rf"(?:www\.|m\.)?(?:google|bing|duckduckgo|yandex|baidu|ecosia|qwant|kagi"
    rf"|startpage|sogou)\.{_COUNTRY}|search\.(?:yahoo|brave|naver|seznam)\.{_COUNTRY}"
    r"|.*\.search\.yahoo\.com|com.google.android.googlequicksearchbox",
    Arrival.SOCIAL: r"(?:.*\.)?(?:(?:facebook|instagram|twitter|x|linkedin|reddit|pinterest|youtube"
    r"|tiktok|threads|vk|weibo|ycombinator)\.com|t\.co|t\.me|lnkd\.in|bsky\.app)",
}
_HOST_PATTERNS = {arrival: re.compile(text.encode()) for arrival, text in _HOSTS.items()}
_PAID = re.compile(rb"cp[acmv]|ppc|paid|display|banner|retargeting")
_MAILED = re.compile(rb"e.?mail|newsletter")
# Where a URL has several, the last one here decides. Facebook adds `fbclid` to unpaid links too.
TAGS = {
    "fbclid": Arrival.SOCIAL,
    **dict.fromkeys(("utm_source", "utm_campaign", "mtm_campaign"), Arrival.CAMPAIGN),
    "mc_cid": Arrival.EMAIL,
    **dict.fromkeys(("gclid", "gbraid", "wbraid", "msclkid", "ttclid"), Arrival.ADVERT),
}


def arrival_from(host: bytes) -> Arrival:
    host = host[:253].lower()
    known = (arrival for arrival, pattern in _HOST_PATTERNS.items() if pattern.fullmatch(host))
    return next(known, Arrival.LINK)


def _by_medium(medium: bytes) -> Arrival:
    if _MAILED.search(medium.lower()):
        return Arrival.EMAIL
    return Arrival.ADVERT if _PAID.search(medium.lower()) else Arrival.CAMPAIGN


class ArrivalFinder:
    def __init__(self) -> None:
        self._by_medium = Verdicts(_by_medium)

    def find(self, queries: Texts, by_referrer: Records) -> Records:
        """An `Arrival` for each row, which is unknown where it has no tag and no referrer."""
        arrivals = by_referrer.copy()
        if len(rows := np.flatnonzero(queries.present)):
            queries = queries[rows]
            for name, arrival in TAGS.items():
                arrivals[rows[queries.parameter(name, b"&").present]] = arrival
            media = queries.parameter("utm_medium", b"&")
            said = np.flatnonzero(media.present & (arrivals[rows] != Arrival.ADVERT))
            arrivals[rows[said]] = self._by_medium(media[said])
        return arrivals
