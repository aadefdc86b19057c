"""The two ways in which a search walks inverted lists: sieving them, and counting over them."""

from typing import NamedTuple

import numpy as np

from cobuy.kernels.arrays import SIEVE_WIDTH, Array, Lists, Sets, Weights, Word, signed
from cobuy.kernels.bits import popcount, prefetch
from cobuy.kernels.indexing import bit
from cobuy.kernels.jit import helper
from cobuy.kernels.measures import COSINE, denominator_line


class Tally(NamedTuple):
    """What the current probe knows of each set, without any clearing between probes.

    A mark is the probe's floor plus twice the overlap counted so far, plus one once the set is
    settled. A mark below the floor is left from an earlier probe.
    """

    marks: Array  # int32, or int64 for weights
    repeats: Array  # uint32: the sets that were met in more than one list
    next_floor: Array  # int64, one value
    ceiling: int


class MatchScratch(NamedTuple):
    tally: Tally
    in_probe: Array  # uint8, zero between probes
    rests: Array  # uint64: the bitmap of the later tail items, for each item of the probe


class Bound(NamedTuple):
    """An entry shares at most `sure`, and a unit for each bit in common with each mask."""

    sure: float
    head_mask: Word
    head_unit: float
    other_mask: Word
    other_unit: float


@helper
def sieve(
    lists: Lists,
    others: Array,
    start: int,
    stop: int,
    bound: Bound,
    measure: int,
    level: float,
    n: int,
    first_set: int,
    least_shared: float,
) -> int:
    """A bit for each entry of the block at `start` that may reach the ratio `level`.

    The loop has no branch, so that it compiles to vector instructions.
    """
    base, slope = denominator_line(measure, n)
    least, per_size = np.float32(level * base), np.float32(level * slope)
    sure = np.float32(bound.sure)
    head_unit, other_unit = np.float32(bound.head_unit), np.float32(bound.other_unit)
    squared = measure == COSINE
    passed = np.uint32(0)
    for lane in range(SIEVE_WIDTH):
        at = np.uint64(start + lane)
        most = (
            sure
            + head_unit * np.float32(popcount(lists.heads[at] & bound.head_mask))
            + other_unit * np.float32(popcount(others[at] & bound.other_mask))
        )
        top = most * (abs(most) if squared else np.float32(1))
        keep = (top >= least + per_size * lists.sizes[at]) & (most >= np.float32(least_shared))
        keep &= lists.sets[at] >= np.uint32(first_set)
        passed = np.uint32(passed | (np.uint32(keep) << np.uint32(lane)))
    left = stop - start
    return signed(passed) & ((1 << left) - 1 if left < SIEVE_WIDTH else -1)


@helper
def first_at_least(values: Array, start: int, stop: int, wanted: float) -> int:
    while start < stop:
        middle = (start + stop) >> 1
        if values[np.uint64(middle)] < wanted:
            start = middle + 1
        else:
            stop = middle
    return start


@helper
def open_tally(tally: Tally, n: int) -> int:
    """Start a probe of size n, and return its floor."""
    floor: int = tally.next_floor[0]
    if floor > tally.ceiling - 2 * n - 2:
        for row in range(len(tally.marks)):
            tally.marks[row] = 0
        floor = 0
    tally.next_floor[0] = floor + 2 * n + 2
    return floor


@helper
def count_entries(
    tally: Tally, floor: int, sets: Array, start: int, stop: int, weight: int, repeats: int
) -> int:
    """Add `weight` for each entry. A set met a second time joins the repeats, and is settled."""
    for at in range(start, stop):
        prefetch(tally.marks, signed(sets[np.uint64(at + SIEVE_WIDTH - 1)]))
        row = sets[np.uint64(at)]
        mark = tally.marks[row]
        met = signed(mark > floor)
        tally.marks[row] = ((mark if met else floor) + 2 * weight) | met
        tally.repeats[np.uint64(repeats)] = row
        repeats += met & ~mark
    return repeats


@helper
def counted(tally: Tally, floor: int, row: int) -> int:
    return int((tally.marks[row] - floor) >> 1)


@helper
def settle(tally: Tally, floor: int, row: int) -> bool:
    """Mark a set as dealt with, and say whether this is the first time."""
    mark = tally.marks[row]
    tally.marks[row] = floor + 1
    return not ((mark > floor) & (mark & 1))


@helper
def item_weight(weights: Weights | None, item: int) -> int:
    if weights is None:
        return 1
    return int(weights.items[item])


@helper
def head_weight(weights: Weights | None, head: Word) -> int:
    if weights is None:
        return signed(popcount(head))
    total = 0
    for byte in range(8):
        total += weights.head_bytes[byte, (head >> np.uint64(8 * byte)) & np.uint64(255)]
    return total


@helper
def mark_tail(tail: Array, scratch: MatchScratch) -> None:
    rest = np.uint64(0)
    for at in range(len(tail) - 1, -1, -1):
        scratch.rests[at] = rest
        scratch.in_probe[tail[at]] = 1
        rest |= bit(tail[at])


@helper
def marked(sets: Sets, row: int, marks: Array, weights: Weights | None) -> int:
    """The number, or the weight, of a set's marked items."""
    total = 0
    for at in range(sets.starts[row], sets.starts[row + 1]):
        item = sets.items[np.uint64(at)]
        total += marks[item] * item_weight(weights, item)
    return total
