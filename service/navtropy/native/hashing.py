"""SipHash-1-3 over a column. It is keyed, so nobody can reverse it or force a collision.

No library offers it for a whole column at once, and a call for each row costs more than all the
rest of reading.
"""

import numpy as np

from navtropy.arrays import Ids, Keys
from navtropy.native.kernels import kernel
from navtropy.native.texts import Bytes, Texts, is_repeat

_U = np.uint64


def keyed_hashes(key: bytes, texts: Texts, prefixes: Keys | None = None) -> Keys:
    """The hash of each row's prefix, as eight little-endian bytes, followed by its text."""
    hashes = np.zeros(len(texts), np.uint64) if prefixes is None else prefixes.copy()
    first, second = np.frombuffer(key, "<u8")
    _siphash(texts.data, texts.starts, texts.ends, first, second, hashes)
    return hashes


@kernel
def _round(
    a: np.uint64, b: np.uint64, c: np.uint64, d: np.uint64
) -> tuple[np.uint64, np.uint64, np.uint64, np.uint64]:
    a, c = a + b, c + d
    b, d = (b << _U(13) | b >> _U(51)) ^ a, (d << _U(16) | d >> _U(48)) ^ c
    a, c = (a << _U(32) | a >> _U(32)) + d, c + b
    b, d = (b << _U(17) | b >> _U(47)) ^ c, (d << _U(21) | d >> _U(43)) ^ a
    return a, b, c << _U(32) | c >> _U(32), d


@kernel
def _siphash(
    data: Bytes, starts: Ids, ends: Ids, first: np.uint64, second: np.uint64, hashes: Keys
) -> None:
    prefix = _U(0)
    for row in range(len(starts)):
        at, end, word = _U(starts[row]), _U(ends[row]), hashes[row]
        # Methods, statuses and hosts come in long runs.
        if word == prefix and is_repeat(data, starts, ends, row):
            hashes[row] = hashes[row - 1]
            continue
        prefix = word
        tail = end - at + _U(8) << _U(56)
        a, b = first ^ _U(0x736F6D6570736575), second ^ _U(0x646F72616E646F6D)
        c, d = first ^ _U(0x6C7967656E657261), second ^ _U(0x7465646279746573)
        while True:
            a, b, c, d = _round(a, b, c, d ^ word)
            a ^= word
            word = _U(0)
            for offset in range(8):  # Past the row's end, too: a branch would cost more.
                word |= _U(data[at + _U(offset)]) << _U(8 * offset)
            if at + _U(8) > end:
                break
            at += _U(8)
        tail |= word & (_U(1) << _U(8) * (end - at)) - _U(1)
        a, b, c, d = _round(a, b, c, d ^ tail)
        a, c = a ^ tail, c ^ _U(0xFF)
        for _ in range(3):
            a, b, c, d = _round(a, b, c, d)
        hashes[row] = a ^ b ^ c ^ d
