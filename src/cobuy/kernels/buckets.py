"""Matches among the sets that share a bucket."""

from typing import NamedTuple

import numpy as np

from cobuy.kernels.arrays import Array, Sets, signed
from cobuy.kernels.bits import popcount, prefetch
from cobuy.kernels.indexing import bit
from cobuy.kernels.jit import helper, kernel
from cobuy.kernels.measures import SLACK, Bar, reaches
from cobuy.kernels.threshold import Matches
from cobuy.kernels.walking import marked

_AHEAD = 8


class Buckets(NamedTuple):
    """Only buckets of two sets or more are kept."""

    entries: Array  # int32: for each bucket -1, and then its sets in ascending order
    ends: Array  # uint32, some x sets: the last entry of each of a set's buckets, or zero


class BucketScratch(NamedTuple):
    seen: Array  # uint8 by set, zero between probes
    candidates: Array  # uint32
    in_probe: Array  # uint8 by item, zero between probes


@kernel
def fill_buckets(keys: Array, place: int, entries: Array, ends: Array) -> None:
    """Enter sorted (bucket, set) keys from entries[place] on, and in a free row of `ends`."""
    start = 0
    for stop in range(1, len(keys) + 1):
        if stop == len(keys) or keys[stop] >> 32 != keys[start] >> 32:
            if stop - start > 1:
                entries[place] = -1
                end = place + stop - start
                for at in range(start, stop):
                    row, free = np.uint32(keys[at]), 0
                    entries[np.uint64(place + 1 + at - start)] = row
                    while free + 1 < len(ends) and ends[free, row]:
                        free += 1
                    ends[free, row] = end
                place = end + 1
            start = stop


@kernel
def outline_sets(sets: Sets, outlines: Array) -> None:
    """Fill rows of zeros with a hashed bitmap of each set, and its size in the last word."""
    words = np.uint32(outlines.shape[1] - 1)
    for row in range(len(outlines)):
        for at in range(sets.starts[row], sets.starts[row + 1]):
            item = sets.items[np.uint64(at)]
            outlines[row, np.uint32(item >> 6) % words] |= bit(item)
        outlines[row, words] = sets.sizes[row]


@helper
def _may_reach(outlines: Array | None, row: int, other: int, level: float) -> bool:
    """Each bit in which two bitmaps differ is an item that only one of the sets holds."""
    if outlines is None:
        return True
    n, m = signed(outlines[row, 1]), signed(outlines[other, 1])
    differing, gap = popcount(outlines[row, 0] ^ outlines[other, 0]), abs(n - m)
    return bool((differing if differing > gap else gap) <= level * (n + m))


@helper
def _gather(
    buckets: Buckets, outlines: Array | None, level: float, row: int, first: int, to: BucketScratch
) -> int:
    """The sets from `first` on that share a bucket with `row`, itself among them, once each."""
    to.candidates[0], to.seen[row] = row, 1
    count = signed(row >= first)
    for which in range(len(buckets.ends)):
        at = signed(buckets.ends[which, row])
        while buckets.entries[np.uint64(at)] >= first:
            other = np.uint32(buckets.entries[np.uint64(at)])
            if _may_reach(outlines, row, other, level) and not to.seen[other]:  # type: ignore[arg-type]
                to.candidates[np.uint64(count)], to.seen[other] = other, 1
                count += 1
            at -= 1
    for at in range(count):
        to.seen[to.candidates[at]] = 0
    to.seen[row] = 0
    return count


@kernel
def match_by_items(
    buckets: Buckets,
    sets: Sets,
    outlines: Array,
    bar: Bar,
    rows: Array,
    first_sets: Array,
    scratch: BucketScratch,
    matches: Matches,
) -> int:
    """As `match_sets`, among bucket mates, for a Jaccard or Dice bar."""
    level = 1 - 2 * SLACK * bar.numerator / bar.denominator
    used = matches.starts[0] = 0
    for probe in range(len(rows)):
        if used + len(sets.sizes) >= len(matches.sets):
            return probe
        row = rows[probe]
        count = _gather(buckets, outlines, level, row, signed(first_sets[probe]), scratch)
        own = sets.items[sets.starts[row] : sets.starts[row + 1]]
        if count and len(own):
            for at in range(len(own)):
                scratch.in_probe[own[at]] = 1
            for candidate in range(count):
                other = scratch.candidates[candidate]
                shared = marked(sets, other, scratch.in_probe, None)
                if reaches(bar, shared, len(own), sets.sizes[other]):
                    matches.sets[used], matches.shared[used] = other, shared
                    used += 1
            for at in range(len(own)):
                scratch.in_probe[own[at]] = 0
        matches.starts[probe + 1] = used
    return len(rows)


@helper
def _agreements(one: Array, other: Array) -> int:
    count = np.uint32(0)
    for at in range(len(one)):
        count = np.uint32(count + np.uint32(one[at] == other[at]))
    return signed(count)


@helper
def _equal_bytes(one: Array, other: Array) -> int:
    """Of two rows of words."""
    low, differing = np.uint64(0x7F7F7F7F7F7F7F7F), 0
    for at in range(len(one)):
        word = one[at] ^ other[at]
        differing += popcount((((word & low) + low) | word) & ~low)
    return 8 * len(one) - differing


@kernel
def match_by_signature(
    buckets: Buckets,
    values: Array,
    digests: Array,
    is_empty: Array,
    least: int,
    rows: Array,
    first_sets: Array,
    scratch: BucketScratch,
    matches: Matches,
) -> int:
    """The bucket mates that agree in `least` values or more. A digest has a byte for each value."""
    padding = 8 * digests.shape[1] - values.shape[1]
    used = matches.starts[0] = 0
    for probe in range(len(rows)):
        if used + len(values) >= len(matches.sets):
            return probe
        row = rows[probe]
        count = _gather(buckets, None, 0.0, row, signed(first_sets[probe]), scratch)
        for candidate in range(0 if is_empty[row] else count):
            if candidate + _AHEAD < count:
                prefetch(digests, signed(scratch.candidates[candidate + _AHEAD]) * digests.shape[1])
            other = scratch.candidates[candidate]
            if _equal_bytes(digests[row], digests[other]) - padding >= least:
                agreements = _agreements(values[row], values[other])
                matches.sets[used], matches.shared[used] = other, agreements
                used += agreements >= least
        matches.starts[probe + 1] = used
    return len(rows)
