"""Every pair of customers that a matcher accepts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl

from cobuy.engines.threads import Worker, in_order
from cobuy.kernels.arrays import Array
from cobuy.kernels.expanding import PairColumns, expand_pairs
from cobuy.kernels.measures import Bar
from cobuy.kernels.sorting import sort_scratch
from cobuy.purchases import Purchases
from cobuy.search.index import threshold_index
from cobuy.search.matching import Matcher, equality_matcher, exact_matcher
from cobuy.search.sets import Groups, collapse, distinct_sets
from cobuy.table import Table

_SLAB_ROWS = 1 << 20

type Columns = dict[str, pl.Series]


def _as_they_are(block: PairColumns) -> Columns:
    return {"similarity": pl.Series(block.similarity), "shared": pl.Series(block.shared)}


def pair_schema(ids: pl.DataType) -> pl.Schema:
    return pl.Schema(zip(PairColumns._fields, (ids, ids, pl.Float64(), pl.Int32()), strict=True))


@dataclass(frozen=True)
class Join:
    ids: pl.Series
    sizes: Array  # by customer
    groups: Groups  # numbered by their last customer
    new_matcher: Callable[[], Matcher]  # called once by each thread
    measure: int
    # Likewise. Makes the last two columns, from a block that holds customers' numbers.
    new_scorer: Callable[[], Callable[[PairColumns], Columns]] | None = None

    def table(self, threads: int, rows: range | None = None, partners_from: int = 0) -> Table:
        """The pairs whose first customer is in `rows`, and whose second is not before the other."""
        rows = range(len(self.ids)) if rows is None else rows
        return Table(
            pair_schema(self.ids.dtype),
            lambda: in_order(
                lambda: self._lister(rows.start, partners_from), len(rows), threads, "Finding pairs"
            ),
            "pairs",
            "Raise the threshold, or ask for each customer's nearest few with `similar`.",
            (lambda: self.count(threads)) if len(rows) == len(self.ids) else None,
        )

    def count(self, threads: int) -> int:
        copies = np.diff(self.groups.members.starts)

        def new_counter() -> Worker[int]:
            match = self.new_matcher()

            def count(start: int, stop: int) -> tuple[int, int]:
                rows = np.arange(start, stop, dtype=np.uint32)
                matches = match(rows, rows)
                done = len(matches.starts) - 1
                own, found = copies[start : start + done], np.diff(matches.starts)
                ordered = np.repeat(own, found) @ copies[matches.sets]
                # A set that matches anything matches itself, and that gave own² above.
                return start + done, int(ordered - (own * (own + 1) // 2) @ (found > 0))

            return count

        return sum(n for n, _ in in_order(new_counter, len(copies), threads, "Counting pairs"))

    @cached_property
    def _first_later_set(self) -> Array:
        members, is_last = self.groups.members, np.zeros(len(self.ids), np.uint32)
        is_last[members.customers[members.starts[1:] - 1]] = 1
        return np.cumsum(is_last, dtype=np.uint32)

    @property
    def _writes_ids(self) -> bool:
        """The kernel writes whole-number ids itself, which saves a pass over the output."""
        return self.ids.dtype == pl.Int64 and self.new_scorer is None

    @cached_property
    def _labels(self) -> Array:
        return self.ids.to_numpy(writable=True) if self._writes_ids else np.arange(len(self.ids))

    def _lister(self, offset: int, partners_from: int) -> Worker[pl.DataFrame]:
        customers, match = len(self.ids), self.new_matcher()
        score = self.new_scorer() if self.new_scorer else _as_they_are
        scratch, free = sort_scratch(customers), _new_slab(0)
        slab_rows = min(_SLAB_ROWS, customers * customers) + customers
        least_set = self._first_later_set[partners_from - 1] if partners_from else np.uint32(0)

        def frame(block: PairColumns) -> pl.DataFrame:
            label = pl.Series if self._writes_ids else self.ids.gather
            pair = {"customer_a": label(block.customer_a), "customer_b": label(block.customer_b)}
            return pl.DataFrame(pair | score(block))

        def list_pairs(start: int, stop: int) -> tuple[int, pl.DataFrame]:
            nonlocal free
            own = slice(offset + start, offset + stop)
            first_sets = np.maximum(self._first_later_set[own], least_set)
            matches = match(self.groups.of_customer[own], first_sets)
            probes, done = len(matches.starts) - 1, 0
            blocks: list[pl.DataFrame] = []
            # A second round fills the next slab with what the end of this one could not hold.
            while done < probes and len(blocks) < 2:
                if len(free.shared) <= customers:
                    free = _new_slab(slab_rows)
                expanded, used = expand_pairs(
                    matches._replace(starts=matches.starts[done:]),
                    own.start + done,
                    partners_from,
                    self.groups.members,
                    self.sizes,
                    self._labels,
                    self.measure,
                    len(free.shared) - customers,
                    scratch,
                    free,
                )
                done += expanded
                blocks.append(frame(PairColumns(*(column[:used] for column in free))))
                free = PairColumns(*(column[used:] for column in free))
            return start + done, blocks[0].vstack(blocks[1]) if len(blocks) > 1 else blocks[0]

        return list_pairs


def _new_slab(rows: int) -> PairColumns:
    """Batches are slices of a slab, since large blocks of memory are the quickest to fill."""
    return PairColumns(*(np.empty(rows, k) for k in (np.int64, np.int64, np.float64, np.int32)))


def exact_join(purchases: Purchases, bar: Bar, threads: int) -> Join:
    sizes = np.diff(purchases.starts)
    if bar.asks_for_equality:
        groups = collapse(purchases.starts, purchases.bought, by_last=True)
        matcher = partial(equality_matcher, sizes[groups.firsts()])
        return Join(purchases.customers, sizes, groups, matcher, bar.measure)
    distinct = distinct_sets(purchases, threads, by_last=True)
    matcher = partial(exact_matcher, distinct, threshold_index(distinct, bar), bar, distinct.sets)
    return Join(purchases.customers, sizes, distinct, matcher, bar.measure)
