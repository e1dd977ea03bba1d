"""How much one client may report, so that it cannot pass for a crowd or fill a table."""

import math
import zlib
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, field

from navtropy.config.beacon import BeaconSettings

MAX_CLIENTS = 100_000
MAX_NAMES = 200_000
NEW_NAME_COST = 4
"""A view counts as so many if its page, release or variant is new."""

BROWSERS_PER_SENDER = 10
"""Alerts take so many of one address's browsers for one visitor, as all may be forged."""

_HOUR = 3600
_VISIT = 1800


@dataclass(slots=True)
class _Client:
    allowance: float
    updated: float
    browsers: dict[int, float] = field(default_factory=dict)
    """When each was last seen, by the hash of its agent."""


class ClientLimits:
    """Only the event loop calls it. The least recent clients and names are forgotten."""

    def __init__(self, settings: BeaconSettings) -> None:
        self._per_second = settings.views_per_hour / _HOUR
        self._burst = max(settings.views_per_hour / 4, NEW_NAME_COST)
        self._most_browsers = settings.visitors_per_address
        self._clients: OrderedDict[int, _Client] = OrderedDict()
        self._names: OrderedDict[int, None] = OrderedDict()

    def sender(self, origin: str, address: str, agent: str) -> bytes:
        """Where an operator allows more browsers at one address, they are more visitors too."""
        groups = math.ceil(self._most_browsers / BROWSERS_PER_SENDER)
        return f"{origin} {address} {zlib.crc32(agent.encode()) % groups}".encode()

    def refusal(self, address: str, agent: str, names: Iterable[str], now: float) -> str | None:
        """Why this view is one too many. If it is not, it is charged to the client."""
        client = self._clients.pop(hash(address), None) or _Client(self._burst, now)
        self._clients[hash(address)] = client
        if len(self._clients) > MAX_CLIENTS:
            self._clients.popitem(last=False)
        earned = (now - client.updated) * self._per_second
        client.allowance, client.updated = min(client.allowance + earned, self._burst), now

        keys = list(map(hash, names))
        cost = 1 if all(key in self._names for key in keys) else NEW_NAME_COST
        if client.allowance < cost:
            return "too_many_views"
        if hash(agent) not in client.browsers:
            client.browsers = {key: at for key, at in client.browsers.items() if now - at < _VISIT}
            if len(client.browsers) >= self._most_browsers:
                return "too_many_visitors"

        client.allowance -= cost
        client.browsers[hash(agent)] = now
        for key in keys:
            self._names[key] = None
            self._names.move_to_end(key)
        while len(self._names) > MAX_NAMES:
            self._names.popitem(last=False)
        return None
