"""A Hamming join, from its plan to its table."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from cobuy.errors import TooLargeError
from cobuy.fuzzy.costs import Costs, choose
from cobuy.fuzzy.plans import ALGORITHMS, make_plan
from cobuy.fuzzy.runner import (
    Counts,
    as_strings,
    in_positions,
    mapped,
    pair_frame,
    reduced,
    shuffled,
)
from cobuy.kernels.arrays import Array
from cobuy.kernels.fuzzy_rules import Plan
from cobuy.purchases import Purchases
from cobuy.search.sets import Items, number_items
from cobuy.table import Table, free_memory

ENTRY_BYTES = 45
_BATCH_ROWS = 1 << 20


@dataclass(frozen=True)
class FuzzyJoin:
    plan: Plan
    predicted: Costs
    items: Items | None
    copies: float

    @staticmethod
    def of(
        algorithm: str,
        distance: int,
        sample: Purchases,
        count: int,
        buyers: Array,
        most_sent: float,
    ) -> FuzzyJoin:
        bits, is_sparse = len(buyers), buyers.sum() < count * len(buyers) / 4
        items, distance = number_items(buyers) if is_sparse else None, min(distance, max(bits, 1))
        costs = choose(algorithm, in_positions(sample, items, 1), count, bits, distance, most_sent)
        plan = make_plan(ALGORITHMS[costs.algorithm], bits, distance)
        return FuzzyJoin(plan, costs, items, costs.sent / max(count, 1))

    def _pairs(self, shop: Purchases, counts: Counts, threads: int) -> Iterator[Array]:
        strings = as_strings(in_positions(shop, self.items, threads), self.plan)
        entries = shuffled(mapped(strings, self.plan, self.copies, threads), threads)
        return reduced(strings, entries, self.plan, counts, threads)

    def counts(self, shop: Purchases, threads: int) -> Counts:
        for _ in self._pairs(shop, counts := Counts(), threads):
            pass
        return counts

    def report(self, counts: Counts) -> None:
        logging.getLogger("cobuy").warning("Counted: %s.", self.predicted.counted(counts))

    def table(self, shop: Purchases, threads: int, report: bool) -> Table:
        """Reducers find pairs in no useful order, so all are held and sorted."""
        ids, id_bits, low = (
            shop.customers,
            len(shop.customers).bit_length(),
            self.plan.distance.bit_length(),
        )
        advice = "Lower the distance."

        def count() -> int:
            return sum(pairs.shape[1] for pairs in self._pairs(shop, Counts(), threads))

        def run() -> Iterator[tuple[pl.DataFrame, float]]:
            found, room, counts = bytearray(), free_memory() // 2, Counts()
            for a, b, distances in self._pairs(shop, counts, threads):
                found += (
                    (np.minimum(a, b).astype(np.uint64) << id_bits | np.maximum(a, b)) << low
                    | distances
                ).data
                if len(found) > room or 2 * id_bits + low > 64:
                    raise TooLargeError(
                        f"There are over {len(found) // 8:,} pairs, too many to sort. {advice}"
                    )
            if report:
                self.report(counts)
            keys = np.frombuffer(found, np.uint64)
            keys.sort()
            for start in range(0, len(keys), _BATCH_ROWS):
                block = keys[start : start + _BATCH_ROWS]
                ends = (
                    (block >> id_bits + low).astype(np.uint32),
                    (block >> low).astype(np.uint32) & (1 << id_bits) - 1,
                )
                yield (
                    pair_frame(ids, *ends, block & (1 << low) - 1),
                    (start + len(block)) / len(keys),
                )

        return Table(distance_schema(ids.dtype), run, "pairs", advice, count)


def distance_schema(ids: pl.DataType) -> pl.Schema:
    return pl.Schema({"customer_a": ids, "customer_b": ids, "distance": pl.Int32()})
