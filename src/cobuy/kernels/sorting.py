"""A sort for the short runs that one probe yields."""

from typing import NamedTuple

import numpy as np

from cobuy.kernels.arrays import Array
from cobuy.kernels.jit import helper

_FEW = 24
_WIDEST_DIGIT = 11


class SortScratch(NamedTuple):
    keys: Array  # int64; the second half is spare
    digits: Array  # uint32
    id_bits: int


def sort_scratch(ids: int) -> SortScratch:
    """Room to sort any of `ids` distinct ids."""
    keys, digits = np.empty(2 * ids, np.int64), np.empty(1 << _WIDEST_DIGIT, np.uint32)
    return SortScratch(keys, digits, ids.bit_length())


@helper
def sort_by_high_half(scratch: SortScratch, count: int) -> int:
    """Sort keys[:count] by the id in their upper 32 bits. Returns where the result begins."""
    both, digits, id_bits = scratch
    keys, spare = both, both[count:]
    if count <= _FEW:
        for i in range(count):
            key, below = keys[i], 0
            for j in range(count):
                below += keys[j] < key
            spare[np.uint64(below)] = key
        return count

    widest = 6 if count < 128 else _WIDEST_DIGIT
    passes = (id_bits + widest - 1) // widest
    width = (id_bits + passes - 1) // passes
    mask = (1 << width) - 1
    for shift in range(32, 32 + id_bits, width):
        for digit in range(mask + 1):
            digits[digit] = 0
        for i in range(count):
            digits[np.uint64((keys[i] >> shift) & mask)] += 1
        total = 0
        for digit in range(mask + 1):
            total, digits[digit] = total + digits[digit], total
        for i in range(count):
            place = np.uint64((keys[i] >> shift) & mask)
            spare[digits[place]] = keys[i]
            digits[place] += 1
        keys, spare = spare, keys
    return count if passes & 1 else 0
