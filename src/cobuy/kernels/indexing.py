"""From customers' rows to distinct sets and their inverted lists."""

import numpy as np

from cobuy.kernels.arrays import Array, Lists, Members, Sets, Word, signed
from cobuy.kernels.bits import prefetch
from cobuy.kernels.jit import helper, kernel
from cobuy.kernels.measures import Bar, reaches

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_AHEAD = 8


@helper
def bit(position: int) -> Word:
    return np.uint64(1) << np.uint64(position & 63)


@kernel
def count_values(values: Array, counts: Array) -> None:
    for i in range(len(values)):
        counts[values[i]] += 1


@kernel
def hash_rows(starts: Array, products: Array, hashes: Array) -> None:
    for row in range(len(hashes)):
        state = _GOLDEN
        for at in range(starts[row], starts[row + 1]):
            state = (state ^ products[at]) * _GOLDEN
            state ^= state >> np.uint64(29)
        hashes[row] = state


@helper
def _same_row(starts: Array, products: Array, one: int, other: int) -> bool:
    size = starts[one + 1] - starts[one]
    same = size == starts[other + 1] - starts[other]
    at = 0
    while same and at < size:
        same = products[starts[one] + at] == products[starts[other] + at]
        at += 1
    return bool(same)


@kernel
def number_distinct_rows(
    starts: Array,
    products: Array,
    hashes: Array,
    rows: Array,
    table: Array,
    set_of_row: Array,
    row_of_set: Array,
) -> int:
    """Number distinct sets in the order in which `rows` meets them, and return how many.

    `table` is a zeroed hash table whose length is a power of two.
    """
    found = 0
    mask = len(table) - 1
    for i in range(len(rows)):
        row = rows[i]
        if i + _AHEAD < len(rows):
            prefetch(table, signed(hashes[rows[i + _AHEAD]]) & mask)
        slot = signed(hashes[row]) & mask
        while table[slot]:
            other = row_of_set[table[slot] - 1]
            if hashes[other] == hashes[row] and _same_row(starts, products, row, other):
                break
            slot = (slot + 1) & mask
        if not table[slot]:
            row_of_set[found] = row
            found += 1
            table[slot] = found
        set_of_row[row] = table[slot] - 1
    return found


@kernel
def group_members(set_of_row: Array, next_place: Array, members: Members) -> None:
    for row in range(len(set_of_row)):
        group = set_of_row[row]
        members.customers[next_place[group]] = row
        next_place[group] += 1


@kernel
def key_items(
    starts: Array, products: Array, rows: Array, item_of: Array, item_bits: int, keys: Array
) -> None:
    """Write (position in `rows`, item) as one number, so that one sort orders every row."""
    used = 0
    for i in range(len(rows)):
        for at in range(starts[rows[i]], starts[rows[i] + 1]):
            keys[np.uint64(used)] = (i << item_bits) | item_of[products[np.uint64(at)]]
            used += 1


@kernel
def store_items(
    keys: Array, item_bits: int, first: int, first_head: int, weights: Array, sets: Sets
) -> None:
    """Unpack sorted keys into the sets from `first` on, whose sizes and heads start at zero."""
    items = sets.items[sets.starts[first] :]
    for at in range(len(keys)):
        item = keys[at] & ((1 << item_bits) - 1)
        row = np.uint64(first + (keys[at] >> item_bits))
        items[at] = item
        sets.sizes[row] += weights[np.uint64(item)]
        sets.heads[row] |= np.uint64(item >= first_head) << np.uint64((item - first_head) & 63)


@kernel
def prefix_lengths(bar: Bar, lengths: Array) -> None:
    """For each set size, how many of its rarest items can be the first that a match shares."""
    least_shared = 1
    for size in range(len(lengths)):
        while least_shared <= size and not reaches(bar, least_shared, size, least_shared):
            least_shared += 1
        lengths[size] = size + 1 - least_shared


@kernel
def count_listed(sets: Sets, rows: Array, prefixes: Array, whole_below: int, counts: Array) -> None:
    """How many of `rows` have each item in their prefix, or at all if it is below `whole_below`."""
    for i in range(len(rows)):
        start, stop = sets.starts[rows[i]], sets.starts[rows[i] + 1]
        prefix_end = start + prefixes[stop - start]
        for at in range(start, stop):
            item = sets.items[np.uint64(at)]
            if at >= prefix_end and item >= whole_below:
                break
            counts[item] += 1


@kernel
def fill_lists(
    sets: Sets,
    order: Array,
    prefixes: Array,
    whole_below: int,
    first_head: int,
    next_place: Array,
    lists: Lists,
) -> None:
    """Enter the sets, in `order`, under their prefix items and all items below `whole_below`."""
    keep_rests = len(lists.rests) > 0
    for i in range(len(order)):
        row = order[i]
        if i + 2 * _AHEAD < len(order):
            prefetch(sets.starts, order[i + 2 * _AHEAD])
            prefetch(sets.items, sets.starts[order[i + _AHEAD]])
        start, stop = sets.starts[row], sets.starts[row + 1]
        prefix_end = start + prefixes[stop - start]
        size, head, rest = sets.sizes[row], sets.heads[row], np.uint64(0)
        for at in range(stop - 1, start - 1, -1):
            item = sets.items[np.uint64(at)]
            if at < prefix_end or item < whole_below:
                place = np.uint64(next_place[item])
                next_place[item] += 1
                lists.sets[place] = row
                lists.sizes[place] = size
                lists.heads[place] = head
                if keep_rests:
                    lists.rests[place] = rest
            rest |= np.uint64(item < first_head) << np.uint64(item & 63)
