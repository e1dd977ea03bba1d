"""Whether a stream comes through a proxy that has public addresses, such as a CDN."""

from typing import Any

import numpy as np

from navtropy.arrays import Mask
from navtropy.native.texts import Texts

_TURNS = 64
_BELIEVED, _DOUBTED = 0.8, 0.55
_LEAST_FROM_ONE_PEER = 10


class ProxyWatch:
    """A forwarded address is believed while nearly every peer sends one.

    A *turn* is a run of records from one peer. However much one visitor with a forged header
    sends, it has only every other turn.
    """

    def __init__(self, context: dict[str, Any] | None = None) -> None:
        saved = (context or {}).get("proxy", {})
        self._turns = np.array([mark == "+" for mark in saved.get("turns", "")], np.bool_)
        self._believed: bool = saved.get("believed", False)
        self._forwarded: int = saved.get("forwarded", 0)
        self._peer: bytes | None = None

    def context(self) -> dict[str, Any]:
        if not self._turns.any():
            return {}
        turns = "".join("+" if forwarded else "-" for forwarded in self._turns)
        return {"proxy": {"turns": turns, "believed": self._believed, "forwarded": self._forwarded}}

    def believed(self, peers: Texts, forwarded: Mask) -> Mask:
        """Which records' forwarded addresses to believe, given which records have one."""
        new = ~peers.repeats()
        new[0] = peers[:1].tolist()[0] != self._peer
        known, turns = len(self._turns), np.append(self._turns, forwarded[new])
        self._turns, self._peer = turns[-_TURNS:], peers[-1:].tolist()[0]
        if not turns.any():
            self._believed = False
            return forwarded & False
        self._forwarded = min(self._forwarded + int(forwarded.sum()), _LEAST_FROM_ONE_PEER)
        if len(turns) == 1:
            self._believed = bool(forwarded.all()) and self._forwarded == _LEAST_FROM_ONE_PEER
            return forwarded & self._believed

        # A stream's first turns are judged together, or its first visitors would be lost.
        ends = np.clip(np.arange(known, len(turns)) + 1, _TURNS, None).clip(None, len(turns))
        sums = np.append(0, np.cumsum(turns))
        shares = (sums[ends] - sums[np.maximum(ends - _TURNS, 0)]) / np.minimum(ends, _TURNS)
        verdicts = np.append(self._believed, shares >= _BELIEVED)
        decided = np.append(True, (shares >= _BELIEVED) | (shares <= _DOUBTED))
        verdicts = verdicts[np.maximum.accumulate(np.arange(len(decided)) * decided)]
        self._believed = bool(verdicts[-1])
        return np.asarray(forwarded & verdicts[np.cumsum(new)])
