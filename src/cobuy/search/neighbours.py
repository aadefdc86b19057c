"""Each customer's nearest k."""

import numpy as np
import polars as pl

from cobuy.engines.threads import Worker, in_order
from cobuy.ids import Ids
from cobuy.kernels.arrays import Index
from cobuy.kernels.nearest import Nearest, find_nearest
from cobuy.kernels.shortlist import new_shortlist
from cobuy.purchases import Purchases
from cobuy.search.index import nearest_index, new_tally
from cobuy.search.probes import Probes, choose_probes
from cobuy.search.sets import DistinctSets, distinct_sets
from cobuy.table import Table

_ROOM = 1 << 19


class NeighbourFinder:
    """One thread's means to search a nearest index."""

    def __init__(self, distinct: DistinctSets, index: Index, measure: int, k: int) -> None:
        customers = len(distinct.of_customer)
        self._distinct, self._index, self._measure = distinct, index, measure
        self._k = min(k, customers)
        self._tally, self._best = new_tally(distinct), new_shortlist(customers)

    def find(self, probes: Probes, start: int, stop: int) -> Nearest:
        """The neighbours of as many probes from `start` on as fit."""
        stop = min(stop, start + 1 + _ROOM // self._k)
        room = (stop - start) * self._k
        out = Nearest(
            np.empty(stop - start + 1, np.int64),
            np.empty(room, np.uint32),
            np.empty(room, np.float64),
            np.empty(room, np.int64),
        )
        find_nearest(
            self._index,
            self._distinct.of_customer,
            self._distinct.items.weights,
            probes.sets,
            probes.rows[start:stop],
            probes.customers[start:stop],
            self._measure,
            self._k,
            self._tally,
            self._best,
            out,
        )
        return Nearest(out.starts, *(column[: out.starts[-1]] for column in out[1:]))


def similar_table(
    purchases: Purchases,
    k: int,
    measure: int,
    customer: Ids | None,
    basket: Ids | None,
    threads: int,
) -> Table:
    distinct = distinct_sets(purchases, threads)
    probes = choose_probes(purchases, distinct, customer, basket)
    index, ids = nearest_index(distinct, measure), purchases.customers

    def new_worker() -> Worker[pl.DataFrame]:
        finder = NeighbourFinder(distinct, index, measure, k)

        def work(start: int, stop: int) -> tuple[int, pl.DataFrame]:
            found = finder.find(probes, start, stop)
            columns = probes.ranked(start, found.starts) | {
                "similar_customer": ids.gather(found.customers),
                "similarity": pl.Series(found.similarity),
                "shared": pl.Series(found.shared.astype(np.int32)),
            }
            return start + len(found.starts) - 1, pl.DataFrame(columns)

        return work

    schema = {
        "customer": ids.dtype,
        "rank": pl.Int32(),
        "similar_customer": ids.dtype,
        "similarity": pl.Float64(),
        "shared": pl.Int32(),
    }
    return Table(
        pl.Schema(schema),
        lambda: in_order(new_worker, len(probes.rows), threads, "Finding similar customers"),
        how_to_shrink="Ask for fewer neighbours with -k.",
    )
