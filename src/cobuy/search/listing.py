"""Fills inverted lists on several threads."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cobuy.engines.threads import for_each
from cobuy.kernels.arrays import Array, starts_of
from cobuy.kernels.indexing import count_listed
from cobuy.search.sets import DistinctSets

_PART_ITEMS = 1 << 16


@dataclass(frozen=True)
class Listing:
    """Consecutive parts of the sets, each with its own stretch of every list."""

    parts: list[Array]
    counts: list[Array]  # for each part, by item
    starts: Array  # by item

    @staticmethod
    def of(distinct: DistinctSets, order: Array, prefixes: Array, whole_below: int) -> Listing:
        sets, items = distinct.sets, len(distinct.items.products)
        wanted = max(min(distinct.threads, len(sets.items) // max(items, _PART_ITEMS)), 1)
        ends = np.cumsum(np.diff(sets.starts)[order]) if wanted > 1 else order
        parts = np.split(
            order, np.searchsorted(ends, np.arange(1, wanted) * len(sets.items) // wanted)
        )

        def count(rows: Array) -> Array:
            count_listed(sets, rows, prefixes, whole_below, counts := np.zeros(items, np.int64))
            return counts

        counts = for_each(count, parts, wanted)
        return Listing(parts, counts, starts_of(sum(counts[1:], counts[0])))

    def fill(self, kernel: Callable[[Array, Array], None]) -> None:
        """`kernel` takes a part, and its next place in each list."""
        places = [self.starts[:-1].copy()]
        for counts in self.counts[:-1]:
            places.append(places[-1] + counts)
        for_each(
            lambda part: kernel(*part), list(zip(self.parts, places, strict=True)), len(places)
        )
