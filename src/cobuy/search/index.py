"""Inverted lists over distinct sets, laid out for one kind of search."""

import numpy as np

from cobuy.kernels import indexing
from cobuy.kernels.arrays import SIEVE_WIDTH, Array, Index, Lists, starts_of
from cobuy.kernels.measures import OVERLAP, Bar
from cobuy.kernels.walking import Tally
from cobuy.purchases import count_values
from cobuy.search.sets import DistinctSets

# Relative costs of one step of each kind, from profiles.
_SIEVE_COST, _VERIFY_COST, _COUNT_COST = 0.4, 0.5, 2.0


def threshold_index(distinct: DistinctSets, bar: Bar) -> Index:
    """List each set under its prefix only, or under its whole tail if counting is cheaper."""
    lengths = np.diff(distinct.sets.starts)
    prefixes = np.empty(lengths.max(initial=0) + 1, np.int64)
    indexing.prefix_lengths(bar, prefixes)
    counts, tail = _prefix_counts(distinct, prefixes), distinct.items.first_head
    counting = _counting_is_cheaper(distinct, lengths, prefixes, counts)
    if counting:
        counts[:tail] = count_values(distinct.sets.items, len(counts))[:tail]
    order = _ascending(distinct.sets.sizes)
    return _index(distinct, order, prefixes, counts, tail if counting else 0, not counting)


def nearest_index(distinct: DistinctSets, measure: int) -> Index:
    """List each set under all its items, in the order that makes earlier entries win ties."""
    sets = distinct.sets
    order = _ascending(np.zeros_like(sets.sizes) if measure == OVERLAP else sets.sizes)
    prefixes = np.arange(np.diff(sets.starts).max(initial=0) + 1)
    counts = count_values(sets.items, len(distinct.items.products))
    return _index(distinct, order, prefixes, counts, 0, keep_rests=False)


def new_tally(distinct: DistinctSets) -> Tally:
    kind = np.int64 if distinct.items.weights else np.int32
    sets = len(distinct.sets.sizes)
    marks, repeats = np.zeros(sets, kind), np.empty(sets + 1, np.uint32)
    return Tally(marks, repeats, np.zeros(1, np.int64), int(np.iinfo(kind).max))


def _ascending(sizes: Array) -> Array:
    # NumPy sorts 16-bit numbers by radix, many times faster.
    narrow = sizes.astype(np.uint16) if sizes.max(initial=0) < 1 << 16 else sizes
    return np.argsort(narrow, kind="stable")


def _prefix_counts(distinct: DistinctSets, prefixes: Array) -> Array:
    counts = np.zeros(len(distinct.items.products), np.int64)
    indexing.count_prefix_items(distinct.sets, prefixes, counts)
    return counts


def _counting_is_cheaper(
    distinct: DistinctSets, lengths: Array, prefixes: Array, counts: Array
) -> bool:
    """Long sets fill their bitmaps, and then each candidate must be compared item by item."""
    size, tail = np.arange(len(prefixes)), distinct.items.first_head
    bits = 64 * -np.expm1(-size / 64)
    saturated = size - bits + bits * bits / 64 >= size - prefixes + 1
    long_sets = lengths[saturated[lengths]]
    cost = _SIEVE_COST * np.square(counts[:tail], dtype=float).sum()
    if len(long_sets):
        meetings = np.square(_prefix_counts(distinct, prefixes * saturated)[:tail], dtype=float)
        cost += _VERIFY_COST * min(meetings.sum(), len(long_sets) ** 2) * long_sets.mean()
    return bool(_COUNT_COST * np.square(distinct.items.buyers[:tail], dtype=float).sum() < cost)


def _index(
    distinct: DistinctSets,
    order: Array,
    prefixes: Array,
    counts: Array,
    whole_below: int,
    keep_rests: bool,
) -> Index:
    starts = starts_of(counts)
    places = int(starts[-1]) + SIEVE_WIDTH
    # One block, because the system maps a large block with large pages, which fill much faster.
    heads, narrow, *rests = np.zeros((2 + keep_rests, places), np.uint64)
    sets, sizes = narrow.view(np.uint32).reshape(2, places)
    lists = Lists(starts, sets, sizes.view(np.float32), heads, rests[0] if rests else heads[:0])
    first_head = distinct.items.first_head
    indexing.fill_lists(
        distinct.sets, order, prefixes, whole_below, first_head, starts.copy(), lists
    )
    return Index(distinct.sets, lists, distinct.members, first_head)
