"""The MinHash join: exactly the pairs whose signatures agree often enough.

Two signatures agree in a position only where the same product gave both values. Take each
signature's products from the rarest, until they cover more positions than may differ: two
signatures that agree enough share one of those. Only such pairs are compared.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial

import numpy as np
import polars as pl

from cobuy.engines.threads import for_each
from cobuy.kernels.arrays import Array
from cobuy.kernels.buckets import match_by_signature
from cobuy.kernels.expanding import PairColumns
from cobuy.kernels.measures import OVERLAP
from cobuy.kernels.minima import NO_VALUE, count_shared
from cobuy.purchases import Purchases
from cobuy.search.join import Columns, Join
from cobuy.search.matching import Matcher, buffered
from cobuy.search.sets import collapse
from cobuy.sketches.buckets import bucket_scratch, check_room, make_buckets
from cobuy.sketches.families import Family

_BLOCK_VALUES = 1 << 18


def minhash_join(
    ids: pl.Series,
    values: Array,
    family: Family,
    threshold: Fraction,
    threads: int,
    purchases: Purchases | None = None,
) -> Join:
    """Without the purchases behind the signatures, the column `shared` is empty."""
    customers, hashes = values.shape
    groups = collapse(np.arange(customers + 1) * hashes, values.reshape(-1), by_last=True)
    values, least = values[groups.firsts()], math.ceil(threshold * hashes)
    is_empty = values.min(axis=1) == NO_VALUE
    keys = _prefix_keys(values, family, hashes - least + 1, threads)
    keys = keys[~is_empty[keys & 0xFFFFFFFF]]
    depth = int(np.bincount(keys & 0xFFFFFFFF).max(initial=1))
    check_room(len(keys), "Use fewer hashes, or a higher threshold.")
    ends = np.empty((depth, len(values)), np.uint32)
    buckets = make_buckets(1, lambda _: keys, len(keys), ends, threads)
    digests = np.zeros((len(values), -(-hashes // 64) * 8), np.uint64)
    digests.view(np.uint8)[:, :hashes] = values

    def new_matcher() -> Matcher:
        match = partial(match_by_signature, buckets, values, digests, is_empty, least)
        scratch = bucket_scratch(len(values), 0)
        return buffered(len(values), lambda rows, firsts, room: match(rows, firsts, scratch, room))

    sizes = np.full(customers, hashes)
    return Join(ids, sizes, groups, new_matcher, OVERLAP, partial(_scorer, hashes, purchases))


def _scorer(hashes: int, purchases: Purchases | None) -> Callable[[PairColumns], Columns]:
    marks = np.full(len(purchases.products) if purchases is not None else 0, -1)

    def score(block: PairColumns) -> Columns:
        similarity = pl.Series(block.similarity / hashes)
        if purchases is None:
            return {
                "similarity": similarity,
                "shared": pl.Series(dtype=pl.Int32).clear(len(similarity)),
            }
        rows = (purchases.starts, purchases.bought)
        count_shared(*rows, block.customer_a, block.customer_b, marks, block.shared)
        return {"similarity": similarity, "shared": pl.Series(block.shared)}

    return score


def _prefix_keys(values: Array, family: Family, covered: int, threads: int) -> Array:
    """(product, signature) for each signature's rarest products that cover so many positions."""
    hashes = values.shape[1]
    step = _BLOCK_VALUES // hashes

    def products_of(first: int) -> pl.DataFrame:
        origins = family.origins(values[first : first + step])
        origins.sort(axis=1)
        opens = np.ones(origins.shape, bool)
        opens[:, 1:] = origins[:, 1:] != origins[:, :-1]
        at = np.flatnonzero(opens)
        positions = np.diff(at, append=origins.size)
        return pl.DataFrame(
            {"row": first + at // hashes, "origin": origins.flat[at], "positions": positions}
        )

    runs = pl.concat(for_each(products_of, list(range(0, len(values) + 1, step)), threads))
    rank = runs["origin"].value_counts().sort("count", "origin").with_row_index("rank")
    runs = runs.join(rank, "origin").select(pl.col("row", "rank", "positions").cast(pl.Int64))
    runs = runs.sort(pl.col("row") * (1 << 32) + pl.col("rank"))
    before = pl.col("positions").cum_sum() - pl.col("positions") - pl.col("row") * hashes
    keys = runs.filter(before < covered).select(pl.col("rank") * (1 << 32) + pl.col("row"))
    return keys.to_series().to_numpy(writable=True)
