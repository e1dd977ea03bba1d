"""What to tell the operator about a stream that is not being read well."""

import logging
import re
from collections import Counter

import numpy as np

from navtropy.arrays import Records
from navtropy.clicks.drops import MEANINGS, Drop
from navtropy.clicks.urls import printable
from navtropy.native.texts import Texts

log = logging.getLogger(__name__)

EXAMPLES = 3
_SHOWN = 160
_WORD = re.compile(r'(?<=")[A-Za-z_]{1,24}(?=":)|(\w+)')
_SAMPLE, _LEAST, _FEW, _NEARLY_ALL = 2000, 200, 5, 0.9


def outline(line: bytes) -> str:
    """A line's punctuation and JSON keys. Its values, which may name people, become x and 9."""

    def mask(word: re.Match[str]) -> str:
        return "".join("9" if c.isdigit() else "x" for c in word[0]) if word[1] else word[0]

    return _WORD.sub(mask, printable(line[:_SHOWN])) + "…" * (len(line) > _SHOWN)


class Examples:
    """Logs the first few lines that are dropped for each kind of fault."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._logged: Counter[Drop] = Counter()

    def note(self, drop: Drop, drops: Records, lines: Texts) -> None:
        if room := EXAMPLES - self._logged[drop]:
            for line in lines[np.flatnonzero(drops == drop.value)[:room]].tolist():
                self._logged[drop] += 1
                log.warning(
                    "%s: dropped as %s (%s): %s",
                    self._name, drop.reason, MEANINGS[drop], outline(line),
                )  # fmt: skip


class UserWatch:
    """Says once if a stream's first users are told apart badly: by proxies, or with no cookie."""

    def __init__(self, name: str, cookie: str | None) -> None:
        self._name, self._room, self._missing_cookie = name, _SAMPLE, cookie
        self._addresses: Counter[bytes] = Counter()

    def note(self, addresses: Texts, users: int) -> None:
        """Of so many users, these are known only by their address."""
        if users > len(addresses):
            self._missing_cookie = None
        if self._room and len(addresses):
            sample = addresses[: self._room].tolist()
            self._addresses.update(sample)
            self._room -= len(sample)
            if not self._room:
                self.conclude()

    def conclude(self) -> None:
        total, busiest = self._addresses.total(), self._addresses.most_common(_FEW)
        self._addresses, self._room = Counter(), 0
        if total >= _LEAST and self._missing_cookie:
            log.warning(
                "%s: none of the first %d clicks has the cookie %s of input.user_cookie, so users"
                " are told apart by address and agent. Is the Cookie header logged?",
                self._name, total, self._missing_cookie,
            )  # fmt: skip
        share = sum(count for _, count in busiest) / max(total, 1)
        if total >= _LEAST and share >= _NEARLY_ALL:
            log.warning(
                "%s: %.0f%% of the first %d clicks come from %d or fewer addresses. If those are"
                " proxies, their users are being merged: log X-Forwarded-For and list them in"
                " input.trusted_proxies, or set input.user_cookie",
                self._name, 100 * share, total, len(busiest),
            )  # fmt: skip
