"""What a campaign asks for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from cobuy.errors import CobuyError
from cobuy.ids import Ids
from cobuy.kernels.arrays import Array
from cobuy.kernels.ballots import Recipe
from cobuy.purchases import Purchases
from cobuy.table import Table


@dataclass(frozen=True)
class Wishes:
    n: int
    customer: Ids | None = None
    basket: Ids | None = None
    only: Ids | None = None
    exclude: Ids | None = None
    fill: bool = True
    repeat: bool = False
    wide: bool = False

    def restrict(self, recipe: Recipe, shop: Purchases) -> Recipe:
        fillers = recipe.fillers if self.fill else recipe.fillers[:0]
        recipe = recipe._replace(fillers=fillers, repeat=bool(self.repeat))
        if self.only is None and self.exclude is None:
            return recipe
        allowed = np.full(len(shop.products), self.only is None)
        if self.only is not None:
            known, unknown = shop.product_numbers(self.only, "--only")
            if unknown and not len(known):
                raise CobuyError("None of the products in --only is in the purchases.")
            allowed[known] = True
        if self.exclude is not None:
            allowed[shop.product_numbers(self.exclude, "--exclude")[0]] = False
        return allowing(recipe, allowed)

    def shape(self, table: Table, products: int) -> Table:
        return _widened(table, min(self.n, products)) if self.wide else table


def allowing(recipe: Recipe, allowed: Array) -> Recipe:
    return recipe._replace(
        factors=recipe.factors * allowed, fillers=recipe.fillers[allowed[recipe.fillers]]
    )


def _widened(table: Table, n: int) -> Table:
    """One row a customer, as mailing tools want it: product_1, name_1, product_2 and so on."""
    fields = [name for name in ("product", "name") if name in table.schema]
    columns = [
        pl.col(name).list.get(rank, null_on_oob=True).alias(f"{name}_{rank + 1}")
        for rank in range(n)
        for name in fields
    ]

    def widen(batch: pl.DataFrame) -> pl.DataFrame:
        lists = batch.group_by("customer", maintain_order=True).agg(fields)
        return lists.select("customer", *columns)

    def batches() -> Iterator[tuple[pl.DataFrame, float]]:
        return ((widen(batch), share) for batch, share in table.run())

    return replace(table, schema=widen(pl.DataFrame(schema=table.schema)).schema, run=batches)
