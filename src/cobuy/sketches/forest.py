"""Approximate nearest customers, from an LSH forest (Bawa, Condie and Ganesan, 2005).

A tree sorts the sets by three MinHash values, and a set is compared with those that land beside
it. That takes the same time however large a bucket is. Trees are added until a sample of
customers finds enough of its true neighbours, or until the exact search would be as quick.
"""

import logging
from collections.abc import Callable
from functools import partial

import numpy as np

from cobuy.engines.threads import for_each, in_order
from cobuy.hashes import sample_of
from cobuy.kernels.arrays import Array, Sets
from cobuy.kernels.buckets import outline_sets
from cobuy.kernels.forest import OUTLINE_WORDS, SPARE, Forest, ForestScratch, find_nearest_in_forest
from cobuy.kernels.nearest import Nearest
from cobuy.kernels.shortlist import new_shortlist
from cobuy.purchases import Purchases
from cobuy.search.index import nearest_costs
from cobuy.search.neighbours import Finder, buffered_finder, exact_search
from cobuy.search.probes import Probes, probes_of
from cobuy.search.sets import DistinctSets
from cobuy.sketches.families import Seeded
from cobuy.sketches.lsh import band_keys, item_hasher
from cobuy.table import free_memory

_SAMPLE, _DEPTH, _TREES_AT_ONCE, _MOST_TREES = 300, 3, 4, 128
_LEAST_REACH = 32
# Nanoseconds for a candidate, for each item of one that is compared, and for a neighbour.
_CANDIDATE_COST, _COMPARE_COST, _NEIGHBOUR_COST = 12, 0.5, 80


def forest_finders(
    purchases: Purchases,
    distinct: DistinctSets,
    measure: int,
    k: int,
    recall: float,
    seed: int,
    threads: int,
) -> Callable[[], Finder]:
    k = min(k, len(purchases.customers))
    reach, log = max(k // 4, _LEAST_REACH), logging.getLogger("cobuy")
    worthwhile = _worthwhile_trees(distinct, k, reach)

    def exactly() -> Callable[[], Finder]:
        log.info("LSH would be no quicker here, so the search is exact: recall 1.")
        return exact_search(distinct, measure, k)

    if worthwhile < 2 * _TREES_AT_ONCE:
        return exactly()
    sample = sample_of(purchases.customers, 2 * _SAMPLE)
    # The recall that is reported comes from customers who had no say in the number of trees.
    tuning, check = (
        probes_of(purchases.customers, distinct, sample[at::2].copy()) for at in (0, 1)
    )
    exact = exact_search(distinct, measure, k)
    truths = [_similarities(exact, probes, k, threads) for probes in (tuning, check)]
    del exact

    outlines = _outlines(distinct)
    most = max(min(_MOST_TREES, free_memory() // (16 * len(distinct) + 1)), _TREES_AT_ONCE)
    orders, places = np.empty((2, most, len(distinct)), np.uint32)
    for trees in range(_TREES_AT_ONCE, most + 1, _TREES_AT_ONCE):
        if trees > worthwhile:
            return exactly()
        new = slice(trees - _TREES_AT_ONCE, trees)
        family = Seeded(_DEPTH * _TREES_AT_ONCE, seed * _MOST_TREES + new.start)
        keys = band_keys(distinct, item_hasher(purchases, distinct, family), 1, threads)
        planted = list(zip(np.split(keys, _TREES_AT_ONCE), orders[new], places[new], strict=True))
        for_each(lambda tree: _plant(*tree), planted, threads)
        forest = Forest(orders[:trees], places[:trees], reach, outlines)
        new_finder = partial(_finder, forest, distinct, measure, k)
        if _recall(_similarities(new_finder, tuning, k, threads), truths[0]) >= recall:
            break

    measured = _recall(_similarities(new_finder, check, k, threads), truths[1])
    log.info("LSH with %d trees: recall %.3f on %d customers.", trees, measured, len(check.rows))
    if trees + _TREES_AT_ONCE > most and measured < recall:
        log.warning("LSH reached a recall of only %.3f. --method exact misses nothing.", measured)
    return new_finder


def _worthwhile_trees(distinct: DistinctSets, k: int, reach: int) -> float:
    """With more trees, the exact search is quicker."""
    count = max(len(distinct), 1)
    size = len(distinct.sets.items) / count
    # Long sets fill their outlines, which then rule nothing out.
    candidate = _CANDIDATE_COST + _COMPARE_COST * size * min(size / 100, 1)
    exact = min(nearest_costs(distinct, k).values()) / count
    return (exact - _NEIGHBOUR_COST * k) / (2 * reach * candidate)


def _outlines(distinct: DistinctSets) -> Array:
    room = np.zeros((len(distinct) + 1) * OUTLINE_WORDS, np.uint64)
    aligned = room[-room.ctypes.data // 8 % OUTLINE_WORDS :]
    outlines = aligned[: len(distinct) * OUTLINE_WORDS].reshape(-1, OUTLINE_WORDS)
    outline_sets(distinct.sets, outlines)
    return outlines


def _plant(keys: Array, order: Array, places: Array) -> None:
    set_bits = len(order).bit_length()
    room, path = 63 - set_bits, np.zeros(len(order), np.int64)
    for level, bits in zip(keys, (room // 2, room // 4, room // 4), strict=True):
        path = path << bits | level >> (31 - bits)
    path = path << set_bits | np.arange(len(order))
    path.sort()
    order[:] = path & ((1 << set_bits) - 1)
    places[order] = np.arange(len(order), dtype=np.uint32)


def _finder(forest: Forest, distinct: DistinctSets, measure: int, k: int) -> Finder:
    room = min(len(forest.orders) * (2 * forest.reach + 1), len(distinct)) + SPARE
    scratch = ForestScratch(
        np.zeros(len(distinct) // 64 + 1, np.uint64),
        np.zeros(room, np.uint32),
        np.empty(room, np.float32),
        np.empty(room, np.uint32),
        np.zeros(len(distinct.items.products), np.uint8),
        np.zeros(np.diff(distinct.sets.starts).max(initial=0) + 1, np.int64),
    )
    best = new_shortlist(len(distinct.of_customer))
    known = (distinct.members, distinct.of_customer, distinct.items.weights)

    def kernel(sets: Sets, rows: Array, selves: Array, out: Nearest) -> None:
        find_nearest_in_forest(forest, sets, *known, rows, selves, measure, k, scratch, best, out)

    return buffered_finder(k, kernel)


def _similarities(new_finder: Callable[[], Finder], probes: Probes, k: int, threads: int) -> Array:
    """Probes x k, with zeros where there are fewer neighbours."""
    table = np.zeros((len(probes.rows), k))

    def work(find: Finder, start: int, stop: int) -> tuple[int, None]:
        found = find(probes, start, stop)
        lengths = np.diff(found.starts)
        table[start : start + len(lengths)][np.arange(k) < lengths[:, None]] = found.similarity
        return start + len(lengths), None

    for _ in in_order(lambda: partial(work, new_finder()), len(table), threads, "Measuring recall"):
        pass
    return table


def _recall(found: Array, truth: Array) -> float:
    """A neighbour counts if it is as near as the last true one, since ties are as good."""
    last = np.where(truth > 0, truth, np.inf).min(axis=1, initial=np.inf)
    return float((found >= last[:, None]).sum() / (truth > 0).sum()) if truth.any() else 1.0
