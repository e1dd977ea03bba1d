"""What the script reports, and the event that the server makes of it."""

from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address
from typing import Annotated

import orjson
from pydantic import BaseModel, Field, StringConstraints

from navtropy.clicks.arrivals import TAGS
from navtropy.clicks.batch import ClickBatch
from navtropy.clicks.marks import HAS_SENDER
from navtropy.clicks.reader import ClickReader
from navtropy.clicks.urls import MAX_PATH
from navtropy.config.input import InputSettings
from navtropy.native.hashing import keyed_hashes
from navtropy.native.texts import Texts

Address = IPv4Address | IPv6Address
CAMPAIGN_TAGS = list(reversed(TAGS))
"""The script sends the place of the first that a URL has, and never its value."""

_Label = Annotated[str, StringConstraints(max_length=100)]


class Report(BaseModel):
    """Any other key, such as a time, a user or a site, is ignored."""

    page: Annotated[str, StringConstraints(max_length=MAX_PATH, pattern="^/")]
    before: Annotated[str, StringConstraints(max_length=MAX_PATH)] = ""
    """One of the site's pages, or another site's origin."""
    release: _Label = ""
    variant: _Label = ""
    tag: int = Field(default=-1, ge=-1, lt=len(CAMPAIGN_TAGS))

    def names(self, origin: str) -> list[str]:
        """Those that may each take a place in a table."""
        return [origin + self.page, self.release, self.variant]

    def as_event(self, origin: str, client: Address, agent: str, time: int) -> bytes:
        url = origin + self.page
        if self.tag >= 0:
            path, mark, route = url.partition("#")
            url = f"{path}{'&' if '?' in path else '?'}{CAMPAIGN_TAGS[self.tag]}=1{mark}{route}"
        # With a whole URL, the origin alone names the site.
        event = {"url": url, "referrer": self.before, "timestamp": time}
        event |= {"ip": str(client), "user_agent": agent}
        return orjson.dumps(event | {"release": self.release, "variant": self.variant})


def as_clicks(
    events: Sequence[bytes], senders: Sequence[bytes], settings: InputSettings, key: bytes
) -> ClickBatch:
    """`settings` are from `reading_settings`, and there is a sender for each event."""
    reading = ClickReader(settings, key, name="beacon").examine(b"\n".join(events))
    batch = reading.batch
    batch.detailed = batch.named_rows()
    rows, hashes = batch.detailed.rows, keyed_hashes(key, Texts.of(senders))
    rows["agent_or_id"][rows["drop"] == 0] = hashes[reading.rows]
    rows["marks"] |= HAS_SENDER
    return batch


def reading_settings(settings: InputSettings) -> InputSettings:
    """Without the settings that describe other sources' records, which would misread these."""
    others = ("fields", "log_format", "time_format", "user_cookie", "trusted_proxies")
    return settings.model_copy(update={name: getattr(InputSettings(), name) for name in others})


def client_address(
    peer: str, forwarded: str, proxies: Sequence[IPv4Network | IPv6Network]
) -> Address:
    """A peer on this machine or its network is a proxy. Hops before the nearest may be forged."""
    client = _address(peer) or IPv4Address(0)
    trusted = not client.is_global or any(client in network for network in proxies)
    for text in reversed(forwarded.split(",")):
        if not trusted or not (hop := _address(text)):
            break
        client, trusted = hop, any(hop in network for network in proxies)
    return client


def subscriber(address: Address) -> str:
    """One IPv6 subscriber may use any address of a /56."""
    return str(address if address.version == 4 else IPv6Network((address, 56), strict=False))


def _address(text: str) -> Address | None:
    try:
        address = ip_address(text.strip().partition("%")[0])
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
