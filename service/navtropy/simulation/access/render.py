"""Simulated requests as the lines that nginx would log."""

import numpy as np
import orjson

from navtropy.arrays import Records
from navtropy.simulation.access.agents import AGENTS
from navtropy.simulation.access.events import NEW_RELEASE, USUAL_RELEASE
from navtropy.simulation.access.requests import Requests
from navtropy.simulation.access.scenario import AccessScenario
from navtropy.simulation.access.urls import NUMBER, TAGS
from navtropy.simulation.columns import (
    Column,
    decimals,
    formatted_seconds,
    lines,
    milliseconds,
    texts,
)

_AGENTS = texts(AGENTS)
_METHODS = texts(["GET", "POST"])
_RELEASES = texts([USUAL_RELEASE, NEW_RELEASE])


class _UrlColumn:
    """Numbered URLs as text, in three pieces so that a session's number can go between two."""

    def __init__(self, paths: list[str]) -> None:
        pieces = [(path + tag).partition(NUMBER) for tag in TAGS.values() for path in paths]
        self._heads, marks, self._tails = map(texts, zip(*pieces, strict=True))
        self._numbered = marks == NUMBER.encode()

    def __call__(self, urls: Records, numbers: Records) -> tuple[Column, ...]:
        middles = np.where(self._numbered[urls], decimals(numbers), b"")
        return self._heads.take(urls), middles, self._tails.take(urls)


class AccessRenderer:
    def __init__(self, scenario: AccessScenario) -> None:
        paths, self._site = scenario.urls.paths, orjson.dumps(scenario.site).decode()[1:-1]
        self._urls = _UrlColumn(paths)
        self._referrers = _UrlColumn(
            [f"https://{self._site}{path}" if path[0] == "/" else path for path in paths]
        )

    def combined(self, requests: Requests) -> bytes:
        """The format has no place for the site or the release."""
        rows = requests.rows
        return lines(
            *_addresses(rows),
            *formatted_seconds(rows["time"], ' - - [%d/%b/%Y:%H:%M:%S +0000] "'),
            *(_METHODS.take(rows["post"].astype(np.uint8)), " "),
            *self._urls(rows["url"], rows["number"]),
            *(' HTTP/1.1" ', decimals(rows["status"]), " ", _sizes(rows), ' "'),
            *self._referrers(rows["referrer"], rows["number"]),
            *('" "', _AGENTS.take(rows["agent"]), '"'),
        )

    def json(self, requests: Requests) -> bytes:
        rows = requests.rows
        return lines(
            *formatted_seconds(rows["time"], '{"time":"%Y-%m-%dT%H:%M:%S.'),
            milliseconds(rows["time"]),
            f'Z","host":"{self._site}","remote_addr":"',
            *_addresses(rows),
            *('","request_method":"', _METHODS.take(rows["post"].astype(np.uint8))),
            '","request_uri":"',
            *self._urls(rows["url"], rows["number"]),
            *('","status":', decimals(rows["status"]), ',"body_bytes_sent":', _sizes(rows)),
            ',"http_referer":"',
            *self._referrers(rows["referrer"], rows["number"]),
            *('","http_user_agent":"', _AGENTS.take(rows["agent"])),
            *('","release":"', _RELEASES.take(rows["new_release"].astype(np.uint8)), '"}'),
        )


def _addresses(rows: Records) -> tuple[str | Column, ...]:
    """From 100.64.0.0/10, which belongs to nobody and is not the range of a private proxy."""
    octets = 64 + (rows["user"] >> 16), rows["user"] >> 8 & 255, rows["user"] & 255
    return "100", *(piece for octet in octets for piece in (".", decimals(octet)))


def _sizes(rows: Records) -> Column:
    bodies = 4000 + rows["url"].astype(np.int64) * 7919 % 30_000
    return decimals(np.where(rows["status"] == 200, bodies, 150))
