"""A small hash table for each user, all of them in one array.

A cell is one word: a link's source and target (20 bits each), a bit that says whether the current
session has taken it, and its count (23 bits). A page's views are kept as a link from `ANY_PAGE`.
A user's cells lie side by side, so a click costs one or two cache misses, whatever the site's size.
"""

import numpy as np

from navtropy.arrays import Ints, Records
from navtropy.native.intrinsics import prefetch
from navtropy.native.kernels import kernel

PAGE_BITS = 20
ANY_PAGE = (1 << PAGE_BITS) - 1
LINK_SHIFT = 24
IN_SESSION = 1 << 23
MAX_COUNT = IN_SESSION - 1

FIRST_BLOCK_BITS = 3
END, SPARE = 0, 1
"""`free[END]` is the first cell never used. `free[b]` heads the list of free blocks of 2**b cells,
and `free[SPARE]` is the number of cells in all those lists."""


@kernel
def link_of(source: int, target: int) -> int:
    return ((source << PAGE_BITS) | target) << LINK_SHIFT


@kernel
def ends_of(cell: int) -> tuple[int, int]:
    return (cell >> (LINK_SHIFT + PAGE_BITS)) & ANY_PAGE, (cell >> LINK_SHIFT) & ANY_PAGE


@kernel
def fits(used: int, bits: int) -> bool:
    return 8 * used <= 7 << bits


@kernel
def find(cells: Ints, block: int, bits: int, link: int) -> int:
    """The cell that holds a link, or else the empty one where it belongs."""
    mask = (1 << bits) - 1
    slot = (((link >> LINK_SHIFT) * 0x2545F4914F6CDD1D) >> (64 - bits)) & mask
    while cells[block + slot] and (cells[block + slot] ^ link) >> LINK_SHIFT:
        slot = (slot + 1) & mask
    return block + slot


@kernel
def allocate(cells: Ints, free: Ints, bits: int) -> int:
    """An empty block of 2**bits cells. The caller has made sure that there is room."""
    block = int(free[bits])
    if block:
        free[bits] = cells[block]
        free[SPARE] -= 1 << bits
        cells[block] = 0
        return block
    free[END] += 1 << bits
    for ahead in range(0, 32, 8):
        prefetch(cells, free[END] + 64 + ahead)
    return int(free[END]) - (1 << bits)


@kernel
def release(cells: Ints, free: Ints, block: int, bits: int) -> None:
    for at in range(block, block + (1 << bits)):
        cells[at] = 0
    cells[block] = free[bits]
    free[bits] = block
    free[SPARE] += 1 << bits


@kernel
def release_all(cells: Ints, free: Ints, users: Records) -> None:
    for user in users:
        if user["block"]:
            release(cells, free, user["block"], user["bits"])


@kernel
def double(cells: Ints, free: Ints, block: int, bits: int) -> int:
    """Move a table to a block twice the size."""
    larger = allocate(cells, free, bits + 1)
    for at in range(block, block + (1 << bits)):
        if cells[at]:
            cells[find(cells, larger, bits + 1, cells[at])] = cells[at]
    release(cells, free, block, bits)
    return larger


def new_cells() -> tuple[Ints, Ints]:
    """An empty array and its free lists. Block 0 is left unused, to mean none."""
    free = np.zeros(48, np.int64)
    free[END] = 1 << FIRST_BLOCK_BITS
    return np.zeros(1 << 12, np.int64), free
