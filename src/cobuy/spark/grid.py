"""The two plans. While everyone fits in a task, each task gets everyone and probes a share of them.
Past that, customers are dealt into blocks by a hash of their ids, and a task gets two blocks.

A hash spreads identical baskets and best-sellers evenly, so tasks take about equally long.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement, pairwise
from typing import Any

import numpy as np
import polars as pl
from pyspark.sql import DataFrame

from cobuy.errors import TooLargeError
from cobuy.hashes import id_hashes
from cobuy.ids import tie_order
from cobuy.kernels.arrays import Array
from cobuy.search.join import Join
from cobuy.spark import parcels

_STRIPES, _MOST_BLOCKS = 16, 1000


@dataclass(frozen=True)
class Grid:
    blocks: int
    shares: int  # of the one block

    @staticmethod
    def of(size: int, limit: int, cores: int) -> Grid:
        if size <= limit:
            return Grid(1, cores)
        if (blocks := math.ceil(2 * size / limit)) > _MOST_BLOCKS:
            raise TooLargeError(
                f"That takes over {_MOST_BLOCKS:,} blocks. Raise --block-purchases."
            )
        return Grid(blocks, 1)

    @property
    def cells(self) -> list[tuple[int, int]]:
        """The blocks of each task."""
        return list(combinations_with_replacement(range(self.blocks), 2)) * self.shares

    def deal(self, parts: DataFrame, cut: Callable[[Any, Array], Any]) -> DataFrame:
        """Each task's pieces, as (block, piece). A part has `customers`, and `cut` takes some."""

        def send(_: int, part: Any) -> parcels.Parcels:
            cells = self.cells
            for block, rows in enumerate(shares_by_hash(part.customers, self.blocks)):
                piece = cut(part, rows)
                yield from (
                    (task, (block, piece)) for task, cell in enumerate(cells) if block in cell
                )

        return parcels.each(parts, send)

    def stripes(self, task: int, customers: int) -> list[range]:
        """A task's share of the one block. Early customers have more partners after them."""
        cuts = np.linspace(0, customers, _STRIPES * self.shares + 1).astype(int).tolist()
        turns = [*range(self.shares), *reversed(range(self.shares))]
        return [
            range(*ends) for at, ends in enumerate(pairwise(cuts)) if turns[at % len(turns)] == task
        ]

    def pairs(
        self,
        task: int,
        pieces: list[tuple[int, Any]],
        merge: Callable[[list[Any]], Any],
        join: Callable[[list[Any]], Join],
    ) -> Iterator[pl.DataFrame]:
        """`join` takes one merged block or two, and keeps their customers in that order."""
        blocks = [
            merge([p for block, p in pieces if block == wanted])
            for wanted in sorted({*self.cells[task]})
        ]
        pieces.clear()
        whole, first = join(blocks), len(blocks[0].customers)
        if len(blocks) == 1:
            for rows in self.stripes(task, first) if self.blocks == 1 else [range(first)]:
                yield from whole.table(1, rows)
            return
        order = tie_order(whole.ids)
        ids, ranks = whole.ids.gather(order), order.arg_sort().cast(pl.Int64)
        for batch in replace(whole, ids=ranks).table(1, range(first), partners_from=first):
            ends = batch.select("customer_a", "customer_b")
            yield batch.with_columns(
                customer_a=ids.gather(ends.min_horizontal()),
                customer_b=ids.gather(ends.max_horizontal()),
            )


def shares_by_hash(ids: pl.Series, count: int) -> list[Array]:
    shares = (id_hashes(ids) % count).astype(np.int64)
    return np.split(
        np.argsort(shares, kind="stable"), np.cumsum(np.bincount(shares, minlength=count))[:-1]
    )
