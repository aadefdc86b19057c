"""Each customer's nearest k."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from cobuy.engines.threads import Worker, in_order
from cobuy.kernels.arrays import Array, Index, Sets
from cobuy.kernels.nearest import Nearest, find_nearest
from cobuy.kernels.shortlist import new_shortlist
from cobuy.kernels.sweeping import Board, sweep_nearest
from cobuy.search.board import sweep_scratch
from cobuy.search.index import match_scratch, nearest_index
from cobuy.search.probes import Probes, ranked
from cobuy.search.sets import DistinctSets
from cobuy.table import Table

_ROOM = 1 << 19

# One thread's means to search. Takes (probes, start, stop), and answers for as many as fit.
type Finder = Callable[[Probes, int, int], Nearest]


def no_neighbours(probes: int) -> Nearest:
    return Nearest(
        np.zeros(probes + 1, np.int64), *(np.empty(0, k) for k in (np.uint32, float, np.int64))
    )


def buffered_finder(k: int, kernel: Callable[[Sets, Array, Array, Nearest], None]) -> Finder:
    def find(probes: Probes, start: int, stop: int) -> Nearest:
        stop = min(stop, start + 1 + _ROOM // max(k, 1))
        columns = (np.empty((stop - start) * k, kind) for kind in (np.uint32, float, np.int64))
        out = Nearest(np.empty(stop - start + 1, np.int64), *columns)
        kernel(probes.sets, probes.rows[start:stop], probes.customers[start:stop], out)
        return Nearest(out.starts, *(column[: out.starts[-1]] for column in out[1:]))

    return find


def exact_finder(distinct: DistinctSets, index: Index | Board, measure: int, k: int) -> Finder:
    customers = len(distinct.of_customer)
    k, best = min(k, customers), new_shortlist(customers)
    known = (distinct.of_customer, distinct.items.weights)
    search: Callable[..., None]
    if isinstance(index, Board):
        search = partial(sweep_nearest, index, distinct.sets, distinct.members, *known)
        scratch: object = sweep_scratch(distinct, index)
    else:
        search, scratch = partial(find_nearest, index, *known), match_scratch(distinct)

    def kernel(probes: Sets, rows: Array, selves: Array, out: Nearest) -> None:
        search(probes, rows, selves, measure, k, scratch, best, out)

    return buffered_finder(k, kernel)


def exact_search(distinct: DistinctSets, measure: int, k: int) -> Callable[[], Finder]:
    return partial(exact_finder, distinct, nearest_index(distinct, measure, k), measure, k)


def similar_schema(ids: pl.DataType) -> pl.Schema:
    names = ("customer", "rank", "similar_customer", "similarity", "shared")
    return pl.Schema(zip(names, (ids, pl.Int32(), ids, pl.Float64(), pl.Int32()), strict=True))


def similar_table(
    ids: pl.Series, probes: Probes, new_finder: Callable[[], Finder], threads: int
) -> Table:
    def new_worker() -> Worker[pl.DataFrame]:
        find = new_finder()

        def work(start: int, stop: int) -> tuple[int, pl.DataFrame]:
            found = find(probes, start, stop)
            columns = ranked(probes.ids, start, found.starts) | {
                "similar_customer": ids.gather(found.customers),
                "similarity": pl.Series(found.similarity),
                "shared": pl.Series(found.shared.astype(np.int32)),
            }
            return start + len(found.starts) - 1, pl.DataFrame(columns)

        return work

    return Table(
        similar_schema(ids.dtype),
        lambda: in_order(new_worker, len(probes.rows), threads, "Finding similar customers"),
        how_to_shrink="Ask for fewer neighbours with -k.",
    )
