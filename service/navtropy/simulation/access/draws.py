"""Random numbers that belong to a session.

With one generator for all, a fault that ends one session would change every later draw. Here the
sessions that an event does not touch stay exactly as they are without it.
"""

import zlib

import numpy as np

from navtropy.arrays import Floats, Ints, Keys


def draw(keys: Keys, purpose: str, step: int = 0) -> Floats:
    """A number in [0, 1) for each key, by the SplitMix64 finaliser."""
    salt = (zlib.crc32(purpose.encode()) << 16 | step) * 0x9E3779B97F4A7C15 % 2**64
    bits = keys + np.uint64(salt)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray((bits >> np.uint64(11)) / 2**53)


def normal(keys: Keys, purpose: str, step: int) -> Floats:
    """By the Box-Muller transform."""
    radius = np.sqrt(-2 * np.log1p(-draw(keys, f"{purpose} radius", step)))
    return np.asarray(radius * np.cos(2 * np.pi * draw(keys, f"{purpose} angle", step)))


def weighted(weights: list[int], draws: Floats) -> Ints:
    """An index into the weights for each draw."""
    return np.searchsorted(np.cumsum(weights), draws * sum(weights), side="right")
