"""From columns of values to customers' rows of product numbers."""

import numpy as np

from cobuy.kernels.arrays import Array, signed
from cobuy.kernels.bits import prefetch
from cobuy.kernels.jit import kernel

_CODE = np.uint64(0xFFFFFFFF)
_AHEAD = 16


@kernel
def number_hashes(hashes: Array, slots: Array, known: int, codes: Array, firsts: Array) -> int:
    """Give equal values equal codes, counting on from `known`. Returns how many are new.

    A value is told by one and a half words of hash. A slot holds those, and in the last half its
    code plus one. `slots` must have room for all values.
    """
    mask = np.uint64(len(slots) - 1)
    new, code = 0, np.uint64(0)
    for row in range(len(hashes)):
        if row + _AHEAD < len(hashes):
            prefetch(slots, 2 * signed(hashes[row + _AHEAD, 0] & mask))
        key, check = hashes[row, 0], hashes[row, 1] & ~_CODE
        if row and key == hashes[row - 1, 0] and hashes[row, 1] == hashes[row - 1, 1]:
            codes[row] = code
            continue
        at = key & mask
        while slots[at, 1] and (slots[at, 0] != key or slots[at, 1] & ~_CODE != check):
            at = (at + np.uint64(1)) & mask
        if not slots[at, 1]:
            firsts[new] = row
            new += 1
            slots[at, 0], slots[at, 1] = key, check | np.uint64(known + new)
        code = (slots[at, 1] & _CODE) - np.uint64(1)
        codes[row] = code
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
def count_by_bucket(codes: Array, numbers: Array, kept: Array, shift: int, counts: Array) -> None:
    for row in range(len(codes)):
        if not len(kept) or kept[row]:
            counts[numbers[codes[row]] >> shift] += 1


@kernel
def deal_keys(
    codes: tuple[Array, ...],
    numbers: tuple[Array, ...],
    kept: Array,
    bits: tuple[int, int, int],
    next_place: Array,
    keys: Array,
) -> None:
    """Pack (customer, product, day) into a key, and put it in the bucket of its customer.

    `bits` are those of the customers in a bucket, of products and of days.
    """
    shift, product_bits, day_bits = bits
    for row in range(len(codes[0])):
        if not len(kept) or kept[row]:
            customer = signed(numbers[0][codes[0][row]])
            key = ((customer & ((1 << shift) - 1)) << product_bits) | numbers[1][codes[1][row]]
            if day_bits:
                key = (key << day_bits) | numbers[2][codes[2][row]]
            bucket = np.uint64(customer >> shift)
            keys[np.uint64(next_place[bucket])] = key
            next_place[bucket] += 1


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
    """Keep one of each run of sorted (customer, product, day) keys. Returns how many.

    `days` gets the last day of each run. A key, once read, makes way for a first day.
    """
    used = begun = first = 0
    day_mask = (1 << day_bits) - 1
    for row in range(len(keys)):
        pair = keys[row] >> day_bits
        following = keys[row + 1] >> day_bits if row + 1 < len(keys) else -1
        if following != pair:
            bought[np.uint64(used)] = pair & ((1 << product_bits) - 1)
            if len(days):
                days[np.uint64(used)] = calendar[np.uint64(keys[row] & day_mask)]
                keys[np.uint64(used)] = calendar[np.uint64(keys[np.uint64(first)] & day_mask)]
            used, first = used + 1, row + 1
            if following >> product_bits != pair >> product_bits:
                sizes[np.uint64(pair >> product_bits)], begun = used - begun, used
    return used
