"""The index for a search, of the kind that an estimate of the costs favours."""

import numpy as np

from cobuy.kernels import indexing
from cobuy.kernels.arrays import SIEVE_WIDTH, Array, Index, Lists
from cobuy.kernels.measures import OVERLAP, Bar
from cobuy.kernels.sweeping import Board
from cobuy.kernels.walking import MatchScratch, Tally
from cobuy.search.board import make_board, plan_sweep
from cobuy.search.listing import Listing
from cobuy.search.sets import DistinctSets, ascending

# Nanoseconds, from profiles: for two sets that meet in a list, by the way in which it is walked.
_SIEVE_COST, _VERIFY_COST, _COUNT_COST, _PRUNED_COST = 0.4, 0.5, 2.0, 0.1
# For a purchase that is listed and looked up, for a pair in a sweep, and for a neighbour.
_LISTED_COST, _FILTER_COST, _RANKING_COST, _NEIGHBOUR_COST = 120, 0.1, 0.22, 20
_NEGLIGIBLE = 5e6  # not worth a kernel that must be compiled
_VERY_SHORT = 4
_EXACT_IN_FLOAT = 1 << 53  # a sweep adds weights up in float64


def threshold_index(distinct: DistinctSets, bar: Bar) -> Index | Board:
    """List each set under its prefix only, or under its whole tail if counting is cheaper."""
    lengths = np.diff(distinct.sets.starts)
    prefixes = np.empty(lengths.max(initial=0) + 1, np.int64)
    indexing.prefix_lengths(bar, prefixes)
    order, tail = ascending(distinct.sets.sizes), distinct.items.first_head
    listing = Listing.of(distinct, order, prefixes, 0)
    counts, (words, pair_cost) = np.diff(listing.starts), plan_sweep(distinct)
    heads = _SIEVE_COST / 2 * _meetings(counts[tail:])
    costs = {
        "sieve": heads + _sieving_cost(distinct, lengths, prefixes, counts),
        "count": heads
        + _COUNT_COST * _meetings(distinct.holders[:tail])
        + _LISTED_COST * lengths.sum(),
        "sweep": (pair_cost + _FILTER_COST) * len(distinct) ** 2 / 2
        + _LISTED_COST / 3 * lengths.sum(),
    }
    if (way := _cheapest(costs)) == "sweep":
        return make_board(distinct, words)
    if way == "count":
        return _index(distinct, Listing.of(distinct, order, prefixes, tail), prefixes, tail, False)
    return _index(distinct, listing, prefixes, 0, True)


def nearest_costs(distinct: DistinctSets, k: int) -> dict[str, float]:
    """Nanoseconds to find everyone's neighbours, in each way that suits these sets."""
    sets, tail, pair_cost = distinct.sets, distinct.items.first_head, plan_sweep(distinct)[1]
    walks = _COUNT_COST * _meetings(distinct.holders[:tail])
    walks += _PRUNED_COST * _meetings(distinct.holders[tail:]) + _LISTED_COST * len(sets.items)
    sweeps = (pair_cost + _RANKING_COST * (2 if distinct.items.weights else 1)) * len(distinct) ** 2
    return {
        "sieve" if len(sets.items) < _VERY_SHORT * len(distinct) else "count": walks
        + _NEIGHBOUR_COST * min(k, len(distinct)) * len(distinct),
        "sweep": sweeps if sets.sizes.max(initial=0) <= _EXACT_IN_FLOAT else np.inf,
    }


def nearest_index(distinct: DistinctSets, measure: int, k: int = 20) -> Index | Board:
    """List each set under all its items, in the order that makes earlier entries win ties."""
    if (way := _cheapest(nearest_costs(distinct, k))) == "sweep":
        return make_board(distinct, plan_sweep(distinct)[0])
    sets = distinct.sets
    order = ascending(np.zeros_like(sets.sizes) if measure == OVERLAP else sets.sizes)
    prefixes = np.arange(np.diff(sets.starts).max(initial=0) + 1)
    return _index(distinct, Listing.of(distinct, order, prefixes, 0), prefixes, 0, way == "sieve")


def match_scratch(distinct: DistinctSets) -> MatchScratch:
    kind = np.int64 if distinct.items.weights else np.int32
    sets = len(distinct.sets.sizes)
    marks, repeats = np.zeros(sets, kind), np.empty(sets + 1, np.uint32)
    tally, items = (
        Tally(marks, repeats, np.zeros(1, np.int64), int(np.iinfo(kind).max)),
        len(distinct.items.products),
    )
    return MatchScratch(tally, np.zeros(items, np.uint8), np.empty(items, np.uint64))


def _cheapest(costs: dict[str, float]) -> str:
    return min(costs, key=lambda way: costs[way] + _NEGLIGIBLE * (way == "sweep"))


def _meetings(counts: Array) -> float:
    return float(np.square(counts, dtype=float).sum())


def _sieving_cost(distinct: DistinctSets, lengths: Array, prefixes: Array, counts: Array) -> float:
    """Long sets fill their bitmaps, and then each candidate must be compared item by item."""
    size, tail = np.arange(len(prefixes)), distinct.items.first_head
    bits = 64 * -np.expm1(-size / 64)
    saturated = size - bits + bits * bits / 64 >= size - prefixes + 1
    cost = _SIEVE_COST * _meetings(counts[:tail]) + _LISTED_COST * float(counts.sum())
    if len(long := np.flatnonzero(saturated[lengths])):
        meetings = _meetings(np.diff(Listing.of(distinct, long, prefixes, 0).starts)[:tail])
        cost += _VERIFY_COST * min(meetings, len(long) ** 2) * lengths[long].mean()
    return cost


def _index(
    distinct: DistinctSets, listing: Listing, prefixes: Array, whole_below: int, keep_rests: bool
) -> Index:
    places = int(listing.starts[-1]) + SIEVE_WIDTH
    # One block, because the system maps a large block with large pages, which fill much faster.
    heads, narrow, *rests = np.zeros((2 + keep_rests, places), np.uint64)
    sets, sizes = narrow.view(np.uint32).reshape(2, places)
    lists = Lists(
        listing.starts, sets, sizes.view(np.float32), heads, rests[0] if rests else heads[:0]
    )
    first_head = distinct.items.first_head
    listing.fill(
        lambda rows, places: indexing.fill_lists(
            distinct.sets, rows, prefixes, whole_below, first_head, places, lists
        )
    )
    return Index(distinct.sets, lists, distinct.members, first_head)
