"""The LSH join: customers who agree in a whole band of MinHash values are compared exactly."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

import numpy as np

from cobuy.engines.threads import for_each
from cobuy.errors import CobuyError
from cobuy.kernels.arrays import Array
from cobuy.kernels.buckets import match_by_items, outline_sets
from cobuy.kernels.measures import DICE, Bar
from cobuy.kernels.minima import hash_bands
from cobuy.purchases import Purchases
from cobuy.search.join import Join, exact_join
from cobuy.search.matching import Matcher, buffered
from cobuy.search.sets import DistinctSets, distinct_sets
from cobuy.search.thresholds import bar_for
from cobuy.sketches.buckets import bucket_scratch, check_room, make_buckets
from cobuy.sketches.families import MOST_HASHES, Hasher, Seeded

SAMPLE = 600
_SAMPLE_WORK = 2e6
_BLOCK_VALUES = 1 << 17
# Pairs that hinge on one best-seller are missed together, so one run strays from the average.
_MARGIN = 4
# Nanoseconds for a product's hash, a set in a band, a bucket mate and a product compared.
_HASH_COST, _BAND_COST, _MATE_COST, _COMPARE_COST = 0.04, 18.0, 2.5, 0.6


@dataclass(frozen=True)
class Banding:
    bands: int
    rows: int

    def recall(self, similarity: Array | float) -> Array:
        return np.asarray(1 - (1 - similarity**self.rows) ** self.bands)

    def describe(self, bar: Bar) -> str:
        recall = math.floor(self.recall(float(jaccard_of(bar))) * 1e4) / 1e4
        return (
            f"LSH with {self.bands} bands of {self.rows} rows: expected recall {recall} at the "
            "threshold and more above it, with no false pair."
        )


def jaccard_of(bar: Bar) -> Fraction:
    """Jaccard and Dice bars are both on shared / (n + m)."""
    assert bar.measure <= DICE
    return Fraction(bar.numerator, bar.denominator - bar.numerator)


def choose_banding(
    sample: Purchases, customers: int, bar: Bar, recall: float, most_hashes: int | None
) -> Banding:
    """The cheapest banding that keeps the promise, by the similarities in a sample."""
    threshold, size = float(jaccard_of(bar)), max(len(sample) / max(len(sample.customers), 1), 1)
    taken = min(len(sample.customers), max(int(math.sqrt(2 * _SAMPLE_WORK / size)), 50))
    few = sample.of_customers(np.arange(taken))
    found = (
        exact_join(few, bar_for(Fraction(1, 200), "jaccard"), 1).table(1).collect()["similarity"]
    )
    alike, counts = np.unique(found.filter(found < 1).to_numpy(), return_counts=True)
    pairs = counts * (customers / max(taken, 1)) ** 2

    def cost(banding: Banding) -> float:
        making = customers * banding.bands * (banding.rows * (size + 4) * _HASH_COST + _BAND_COST)
        mates = banding.bands * (pairs @ alike**banding.rows) * _MATE_COST
        # The bitmaps of short sets rule most mates out before they are compared.
        compared = (pairs @ banding.recall(alike)) * size * _COMPARE_COST * min(size / 64, 1)
        return float(making + mates + compared)

    def enough(rows: int) -> Banding:
        hit = max(threshold**rows, 1e-12)
        bands = math.log((1 - recall) / _MARGIN) / math.log1p(-hit) if hit < 1 else 1
        return Banding(math.ceil(bands), rows)

    choices = [enough(rows) for rows in range(1, 33)]
    if not (fitting := [b for b in choices if b.bands * b.rows <= (most_hashes or MOST_HASHES)]):
        raise CobuyError(
            f"A recall of {recall} at this threshold needs {choices[0].bands:,} hashes or more. "
            "Allow more --hashes, lower --recall, or use --method exact."
        )
    return min(fitting, key=cost)


def item_hasher(purchases: Purchases, distinct: DistinctSets, family: Seeded) -> Hasher:
    hasher = family.hasher(purchases.products)
    return replace(hasher, keys=hasher.keys[distinct.items.products])


def band_keys(distinct: DistinctSets, hasher: Hasher, rows: int, threads: int) -> Array:
    """Bands x sets."""
    sets, hashes = distinct.sets, len(hasher.factors)
    keys, step = np.empty((hashes // rows, len(distinct)), np.uint32), _BLOCK_VALUES // hashes

    def fill(first: int) -> None:
        hash_bands(
            hasher.minima(sets.starts[first : first + step + 1], sets.items), rows, first, keys
        )

    for_each(fill, list(range(0, len(distinct), step)), threads)
    return keys


def lsh_join(purchases: Purchases, bar: Bar, banding: Banding, seed: int, threads: int) -> Join:
    distinct = distinct_sets(purchases, threads, by_last=True)
    count, sets = len(distinct), distinct.sets
    check_room(count * banding.bands, "Lower --recall, or use --method exact.")
    # Whole vectors of hashes are quicker than a few less.
    hashes = min(-(-banding.bands * banding.rows // 32) * 32, MOST_HASHES)
    hasher = item_hasher(purchases, distinct, Seeded(hashes, seed))
    keys, numbers = (
        band_keys(distinct, hasher, banding.rows, threads)[: banding.bands],
        np.arange(count),
    )
    # A band's keys are spent before its row is reused for the ends of buckets.
    buckets = make_buckets(
        banding.bands,
        lambda band: keys[band].astype(np.int64) << 32 | numbers,
        count,
        keys,
        threads,
    )
    outlines = np.zeros((count, 2), np.uint64)
    outline_sets(sets, outlines)

    def new_matcher() -> Matcher:
        match = partial(match_by_items, buckets, sets, outlines, bar)
        scratch = bucket_scratch(count, len(purchases.products))
        return buffered(count, lambda rows, firsts, room: match(rows, firsts, scratch, room))

    return Join(purchases.customers, np.diff(purchases.starts), distinct, new_matcher, bar.measure)
