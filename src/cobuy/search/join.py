"""The exact join: every pair of customers at or above a threshold."""

import numpy as np
import polars as pl

from cobuy.engines.threads import Worker, in_order
from cobuy.kernels.arrays import Array
from cobuy.kernels.expanding import PairColumns, expand_pairs
from cobuy.kernels.measures import Bar
from cobuy.kernels.sorting import sort_scratch
from cobuy.purchases import Purchases
from cobuy.search.index import threshold_index
from cobuy.search.matching import Matcher
from cobuy.search.sets import distinct_sets
from cobuy.table import Table

_SLAB_ROWS = 1 << 20


class Join:
    def __init__(self, purchases: Purchases, bar: Bar, threads: int) -> None:
        self._ids, self._bar, self._threads = purchases.customers, bar, threads
        self._distinct = distinct_sets(purchases, threads, by_last=True)
        self._index = threshold_index(self._distinct, bar)
        self._sizes = np.diff(purchases.starts)
        # The kernel writes whole-number ids itself, which saves a pass over the output.
        self._writes_ids = self._ids.dtype == pl.Int64
        ids = self._ids.to_numpy(writable=True) if self._writes_ids else np.arange(len(self._ids))
        self._labels: Array = ids
        members = self._distinct.members
        is_last = np.zeros(len(self._ids), np.uint32)
        is_last[members.customers[members.starts[1:] - 1]] = 1
        self._first_later_set = np.cumsum(is_last, dtype=np.uint32)

    def table(self) -> Table:
        ids = self._ids.dtype
        kinds = (ids, ids, pl.Float64(), pl.Int32())
        return Table(
            pl.Schema(zip(PairColumns._fields, kinds, strict=True)),
            lambda: in_order(self._new_lister, len(self._ids), self._threads, "Finding pairs"),
            "pairs",
            "Raise the threshold, or ask for each customer's nearest few with `similar`.",
            self.count,
        )

    def count(self) -> int:
        sets = len(self._distinct.sets.sizes)
        copies = np.diff(self._distinct.members.starts)

        def new_counter() -> Worker[int]:
            matcher = Matcher(self._distinct, self._index, self._bar)

            def count(start: int, stop: int) -> tuple[int, int]:
                rows = np.arange(start, stop, dtype=np.uint32)
                matches = matcher.match(self._distinct.sets, rows, rows)
                done = len(matches.starts) - 1
                own, found = copies[start : start + done], np.diff(matches.starts)
                ordered = np.repeat(own, found) @ copies[matches.sets]
                # A set that matches anything matches itself, and that gave own² above.
                return start + done, int(ordered - (own * (own + 1) // 2) @ (found > 0))

            return count

        return sum(part for part, _ in in_order(new_counter, sets, self._threads, "Counting pairs"))

    def _new_lister(self) -> Worker[pl.DataFrame]:
        distinct, customers = self._distinct, len(self._ids)
        matcher, scratch = Matcher(distinct, self._index, self._bar), sort_scratch(customers)
        slab_rows = min(_SLAB_ROWS, customers * customers) + customers
        free = _new_slab(0)

        def list_pairs(start: int, stop: int) -> tuple[int, pl.DataFrame]:
            nonlocal free
            rows, first_sets = distinct.of_customer[start:stop], self._first_later_set[start:stop]
            matches = matcher.match(distinct.sets, rows, first_sets)
            probes, done = len(matches.starts) - 1, 0
            blocks: list[pl.DataFrame] = []
            # A second round fills the next slab with what the end of this one could not hold.
            while done < probes and len(blocks) < 2:
                if len(free.shared) <= customers:
                    free = _new_slab(slab_rows)
                expanded, used = expand_pairs(
                    matches._replace(starts=matches.starts[done:]),
                    start + done,
                    probes - done,
                    distinct.members,
                    self._sizes,
                    self._labels,
                    self._bar.measure,
                    len(free.shared) - customers,
                    scratch,
                    free,
                )
                done += expanded
                blocks.append(self._frame(PairColumns(*(column[:used] for column in free))))
                free = PairColumns(*(column[used:] for column in free))
            return start + done, blocks[0].vstack(blocks[1]) if len(blocks) > 1 else blocks[0]

        return list_pairs

    def _frame(self, block: PairColumns) -> pl.DataFrame:
        columns = {name: pl.Series(values) for name, values in block._asdict().items()}
        if not self._writes_ids:
            for name in ("customer_a", "customer_b"):
                columns[name] = self._ids.gather(columns[name])
        return pl.DataFrame(columns)


def _new_slab(rows: int) -> PairColumns:
    """Batches are slices of a slab, since large blocks of memory are the quickest to fill."""
    return PairColumns(*(np.empty(rows, k) for k in (np.int64, np.int64, np.float64, np.int32)))
