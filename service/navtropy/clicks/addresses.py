"""The client's address, in one spelling, from behind the proxies that are trusted."""

import socket
from collections.abc import Sequence
from ipaddress import ip_address, ip_network

import numpy as np

from navtropy.arrays import Ints, Mask
from navtropy.clicks.memo import Verdicts
from navtropy.clicks.proxies import ProxyWatch
from navtropy.native.texts import COLON, Texts

_MAPPED = bytes(10) + b"\xff\xff"
_MAX_HOPS = 32
_PRIVATE = (
    "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "127.0.0.0/8",
    "169.254.0.0/16", "fc00::/7", "fe80::/10", "::1/128",
)  # fmt: skip
_UNTRUSTED, _TRUSTED, _NO_ADDRESS = range(3)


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
    """Unless proxies are listed, private addresses are, and so is a CDN that the stream shows."""

    def __init__(self, trusted_proxies: Sequence[str]) -> None:
        self._listed = bool(trusted_proxies)
        networks = map(ip_network, trusted_proxies or _PRIVATE)
        self._networks = [
            (net.max_prefixlen // 8, int(net.netmask), int(net.network_address)) for net in networks
        ]
        self._kinds = Verdicts(self._kind)

    def find(self, peers: Texts, forwarded: Texts, alert_view: ProxyWatch) -> Texts:
        rows = np.flatnonzero(forwarded.present)
        clients, further = self._spelled(peers), np.zeros(len(peers), np.bool_)
        if len(rows):
            # Most chains are one hop, which needs no Python.
            single = self._kinds(forwarded[rows]) != _NO_ADDRESS
            relayed = (self._kinds(clients[rows]) == _TRUSTED) | ~peers.present[rows]
            clients = self._through(clients, peers, forwarded, rows[relayed], single[relayed], 0)
            further[rows[~relayed]] = True
            if len(long := rows[relayed & ~single]):
                further[long] = self._goes_further(forwarded[long])
        if self._listed:
            return clients
        if (believed := alert_view.believed(clients, further)).any():
            chosen = believed[rows]
            clients = self._through(clients, peers, forwarded, rows[chosen], single[chosen], 1)
        return clients

    def _through(
        self, clients: Texts, peers: Texts, forwarded: Texts, rows: Ints, single: Mask, public: int
    ) -> Texts:
        """With these rows' clients taken from their chains, past so many public proxies."""
        clients = clients.replaced(rows[single], self._spelled(forwarded[rows[single]]))
        chains = forwarded[rows[~single]].joined(peers[rows[~single]])
        found = chains.rewritten(chains.present, lambda chain: self._client(chain, public))
        return clients.replaced(rows[~single], found)

    def _goes_further(self, chains: Texts) -> Mask:
        def beyond(chain: bytes) -> bytes:
            return b"+" * (self._client(chain) != self._client(chain, 1))

        return chains.rewritten(chains.present, beyond).present

    def _spelled(self, peers: Texts) -> Texts:
        head = peers.until(b":, [")
        # An IPv4 address with a port needs only cutting, and each port would be a distinct value.
        rest = peers.after(head, 0)
        ported = (rest.byte(0) == COLON) & (head.until(b".").ends < head.ends)
        ported &= rest.until(b", .").ends == rest.ends
        peers = Texts(peers.data, peers.starts, np.where(ported, head.ends, peers.ends))
        return peers.rewritten(head.ends < peers.ends, self._client)

    def _client(self, chain: bytes, public: int = 0) -> bytes:
        """The nearest hop that is no proxy. Anything before it may be forged."""
        client = chain
        hops = chain.replace(b"%20", b" ").replace(b",", b" ").split()
        for hop in reversed(hops[-_MAX_HOPS:]):
            if not (packed := _packed(hop)):
                break
            client = _spelled(packed)
            if not self._trusts(packed) and (public := public - 1) < 0:
                break
        return client

    def _kind(self, text: bytes) -> int:
        packed = None if b"," in text or b"%20" in text else _packed(text)
        return _NO_ADDRESS if packed is None else _TRUSTED if self._trusts(packed) else _UNTRUSTED

    def _trusts(self, packed: bytes) -> bool:
        number = int.from_bytes(packed)
        return any(len(packed) == n and number & mask == net for n, mask, net in self._networks)
