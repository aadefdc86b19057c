"""The Hamming joins on Spark: the same mapper and reducer, with Spark's shuffle between them."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from cobuy.fuzzy.join import FuzzyJoin, distance_schema
from cobuy.fuzzy.runner import (
    Counts,
    as_strings,
    in_positions,
    mapped,
    pair_frame,
    reduced,
    shuffled,
)
from cobuy.ids import tie_order
from cobuy.kernels.arrays import Array, starts_of
from cobuy.kernels.fuzzy import Entries
from cobuy.kernels.fuzzy_rules import Plan
from cobuy.merging import stacked
from cobuy.purchases import Purchases
from cobuy.spark import parcels
from cobuy.spark.parts import Parts
from cobuy.spark.results import SparkTable, by_id, spark_table
from cobuy.spark.session import plain_errors

type Pieces = list[tuple[Entries, Purchases]]


class SpreadJoin:
    def __init__(self, parts: Parts, catalogue: Purchases, join: FuzzyJoin) -> None:
        self._parts, self._join, costs = parts, join, join.predicted
        size = max(parts.purchases / max(parts.customers, 1), 1)
        ranges = max(parts.cores, math.ceil(costs.sent * size / parts.limit))
        # Where one key holds much of the work, several tasks share each range of keys.
        heaviest = costs.largest**2 / 2 / max(costs.compared, 1)
        self._shares = shares = max(min(round(heaviest * ranges), parts.cores), 1)
        self._tasks = ranges * shares

        def mapper(_: int, part: Purchases) -> parcels.Parcels:
            shop = in_positions(stacked([part], catalogue.products), join.items, 1)
            shop = replace(shop, products=shop.products[:0], first_days=None, last_days=None)
            entries = shuffled(mapped(as_strings(shop, join.plan), join.plan, join.copies, 1), 1)
            cuts = np.searchsorted((entries.keys >> 32) * ranges >> 32, np.arange(ranges + 1))
            for at in np.flatnonzero(np.diff(cuts)).tolist():
                own = Entries(*(column[cuts[at] : cuts[at + 1]] for column in entries))
                rows, places = np.unique(own.strings, return_inverse=True)
                piece = own._replace(strings=places.astype(np.uint32)), shop.of_customers(rows)
                yield from ((at * shares + share, piece) for share in range(shares))

        self._sent = parcels.each(parts.frame, mapper)

    def table(self) -> SparkTable:
        plan, shares, schema = self._join.plan, self._shares, distance_schema(self._parts.id_type)

        def reducer(task: int, pieces: Pieces) -> Iterator[pl.DataFrame]:
            ids, found = _reduce(pieces, plan, Counts(), (task % shares, shares))
            order = tie_order(ids)
            ids, ranks = ids.gather(order), order.arg_sort().to_numpy()
            for a, b, distances in found:
                if len(a):
                    yield pair_frame(
                        ids,
                        np.minimum(ranks[a], ranks[b]),
                        np.maximum(ranks[a], ranks[b]),
                        distances,
                    )

        frame = parcels.rows_by_key(self._sent, self._tasks, reducer, schema)
        return spark_table(
            frame, schema, by_id("customer_a") + by_id("customer_b"), self._parts, "pairs"
        )

    @plain_errors()
    def counts(self) -> Counts:
        plan, shares = self._join.plan, self._shares

        def reducer(task: int, pieces: Pieces) -> parcels.Parcels:
            for _ in _reduce(pieces, plan, counts := Counts(), (task % shares, shares))[1]:
                pass
            yield task, counts

        each = parcels.collected(parcels.by_key(self._sent, self._tasks, reducer))
        totals = (sum(getattr(c, name) for c in each) for name in ("sent", "compared", "reducers"))
        return replace(Counts(*totals), largest=max((c.largest for c in each), default=0))


def _reduce(
    pieces: Pieces, plan: Plan, counts: Counts, share: tuple[int, int]
) -> tuple[pl.Series, Iterator[Array]]:
    # Tasks that share a range must see its entries in one order.
    pieces.sort(key=lambda piece: piece[1].customers[0])
    products = pieces[0][1].products
    shop = stacked([replace(shop, products=products) for _, shop in pieces], products)
    firsts = starts_of(np.array([len(shop.customers) for _, shop in pieces])).astype(np.uint32)
    blocks = [
        own._replace(strings=own.strings + first)
        for (own, _), first in zip(pieces, firsts, strict=False)
    ]
    return shop.customers, reduced(
        as_strings(shop, plan), shuffled(blocks, 1, share[1] > 1), plan, counts, 1, share
    )
