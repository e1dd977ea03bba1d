"""The client's address, in one spelling, from behind the proxies that are trusted."""

import socket
from collections.abc import Sequence
from ipaddress import ip_address, ip_network

import numpy as np

from navtropy.clicks.memo import Verdicts
from navtropy.native.texts import COLON, Texts

_MAPPED = bytes(10) + b"\xff\xff"
_MAX_HOPS = 32


def _packed(text: bytes) -> bytes | None:
    """Four or sixteen bytes, whatever port, brackets or zone the address came with."""
    address = text.decode("latin-1").strip(' +"')
    if address.startswith("["):
        address = address[1:].partition("]")[0]
    elif address.count(":") == 1:
        address = address.partition(":")[0]
    try:
        if ":" not in address:
            return socket.inet_pton(socket.AF_INET, address)
        return socket.inet_pton(socket.AF_INET6, address.partition("%")[0]).removeprefix(_MAPPED)
    except (OSError, ValueError):
        return None


def is_remote_address(text: bytes) -> bool:
    packed = _packed(text)
    return packed is not None and not ip_address(packed).is_loopback


def _spelled(packed: bytes) -> bytes:
    family = socket.AF_INET if len(packed) == 4 else socket.AF_INET6
    return socket.inet_ntop(family, packed).encode()


class Clients:
    def __init__(self, trusted_proxies: Sequence[str]) -> None:
        networks = map(ip_network, trusted_proxies)
        self._networks = [
            (net.max_prefixlen // 8, int(net.netmask), int(net.network_address)) for net in networks
        ]
        self._are_proxies = Verdicts(lambda text: self._trusts(_packed(text)))

    def find(self, peers: Texts, forwarded: Texts) -> Texts:
        if forwarded.ends.any():
            unknown = ~peers.present
            relayed = unknown | self._are_proxies(peers) if self._networks else unknown
            rows = np.flatnonzero(relayed & forwarded.present)
            chains = forwarded[rows].joined(peers[rows])
            peers = peers.replaced(rows, chains)
        head = peers.until(b":, [")
        # An IPv4 address with a port needs only cutting, and each port would be a distinct value.
        rest = peers.after(head, 0)
        ported = (rest.byte(0) == COLON) & (head.until(b".").ends < head.ends)
        ported &= rest.until(b", .").ends == rest.ends
        peers = Texts(peers.data, peers.starts, np.where(ported, head.ends, peers.ends))
        return peers.rewritten(head.ends < peers.ends, self._client)

    def _client(self, chain: bytes) -> bytes:
        """The nearest hop that is not a trusted proxy. Anything before it may be forged."""
        client = chain
        hops = chain.replace(b"%20", b" ").replace(b",", b" ").split()
        for hop in reversed(hops[-_MAX_HOPS:]):
            if not (packed := _packed(hop)):
                break
            client = _spelled(packed)
            if not self._trusts(packed):
                break
        return client

    def _trusts(self, packed: bytes | None) -> bool:
        if packed is None:
            return False
        number = int.from_bytes(packed)
        return any(len(packed) == n and number & mask == net for n, mask, net in self._networks)
