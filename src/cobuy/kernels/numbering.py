"""From columns of values to customers' rows of product numbers."""

import numpy as np

from cobuy.kernels.arrays import Array
from cobuy.kernels.jit import kernel

_CODE = np.uint64(0xFFFFFFFF)


@kernel
def number_hashes(
    hashes: Array, checks: Array, slots: Array, known: int, codes: Array, firsts: Array
) -> int:
    """Give equal values equal codes, counting on from `known`. Returns how many are new.

    A value is told by its hash and the upper half of its check. A slot holds those, and in the
    lower half its code plus one. `slots` must have room for all values.
    """
    mask = np.uint64(len(slots) - 1)
    new = 0
    for row in range(len(hashes)):
        key, check = hashes[row], checks[row] & ~_CODE
        at = key & mask
        while slots[at, 1] and (slots[at, 0] != key or slots[at, 1] & ~_CODE != check):
            at = (at + np.uint64(1)) & mask
        if not slots[at, 1]:
            firsts[new] = row
            new += 1
            slots[at, 0], slots[at, 1] = key, check | np.uint64(known + new)
        codes[row] = (slots[at, 1] & _CODE) - np.uint64(1)
    return new


@kernel
def move_slots(old: Array, slots: Array) -> None:
    mask = np.uint64(len(slots) - 1)
    for i in range(len(old)):
        if old[i, 1]:
            at = old[i, 0] & mask
            while slots[at, 1]:
                at = (at + np.uint64(1)) & mask
            slots[at, 0], slots[at, 1] = old[i, 0], old[i, 1]


@kernel
def add_field(codes: Array, fields: Array, keys: Array) -> None:
    for row in range(len(keys)):
        keys[row] |= fields[codes[row]]


@kernel
def unpack_rows(
    keys: Array,
    product_bits: int,
    day_bits: int,
    calendar: Array,
    sizes: Array,
    bought: Array,
    days: Array,
) -> int:
    """Keep the last of each run of sorted (customer, product, day) keys. Returns how many."""
    used, previous = -1, -1
    for row in range(len(keys)):
        pair = keys[row] >> day_bits
        fresh = pair != previous
        used, previous = used + fresh, pair
        sizes[np.uint64(pair >> product_bits)] += fresh
        bought[np.uint64(used)] = pair & ((1 << product_bits) - 1)
        if len(days):
            days[np.uint64(used)] = calendar[np.uint64(keys[row] & ((1 << day_bits) - 1))]
    return used + 1
