"""The idempotency keys of posted events, each with a checksum of the body that it came with."""

import hashlib
from collections import OrderedDict
from pathlib import Path

import xxhash

from navtropy.state.disk import sync_folder, write_file

MAX_KEYS = 100_000
"""How many of the latest keys are remembered."""
NO_KEY = bytes(16)

_HALF = len(NO_KEY) // 2


class KeyReusedError(Exception):
    """The key was first sent with another body."""


def request_key(idempotency_key: str, body: bytes, secret: bytes) -> bytes:
    """A hash of the key, and one of the body. The secret keeps the body from being guessed."""
    hashed = hashlib.blake2b(idempotency_key.encode(), digest_size=len(NO_KEY)).digest()
    content = hashlib.blake2b(xxhash.xxh3_128_digest(body), digest_size=_HALF, key=secret)
    return hashed[:_HALF] + content.digest() + hashed[_HALF:]


class IdempotencyKeys:
    """They are saved before the spool's frames that hold them are deleted."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._bodies = OrderedDict[bytes, bytes]()
        data, size = path.read_bytes() if path.exists() else b"", len(NO_KEY)
        for start in range(0, len(data), size):
            self.add(data[start : start + size])
        self._changed = False

    def is_repeat(self, key: bytes) -> bool:
        body = self._bodies.get(key[:_HALF])
        # Format 1 kept the rest of the key's hash in place of the body's, which any body matches.
        if body not in (None, key[_HALF : 2 * _HALF], key[2 * _HALF :]):
            raise KeyReusedError
        return body is not None

    def add(self, key: bytes) -> None:
        if key != NO_KEY and key[:_HALF] not in self._bodies:
            self._bodies[key[:_HALF]], self._changed = key[_HALF : 2 * _HALF], True
            if len(self._bodies) > MAX_KEYS:
                self._bodies.popitem(last=False)

    def save(self) -> None:
        if self._changed:
            write_file(self._path, [b"".join(key + body for key, body in self._bodies.items())])
            sync_folder(self._path.parent)
            self._changed = False
