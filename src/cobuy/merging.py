"""Several `Purchases` as one."""

from dataclasses import replace

import numpy as np
import polars as pl

from cobuy.ids import tie_order
from cobuy.kernels.arrays import Array, starts_of
from cobuy.purchases import NO_DAY, Purchases
from cobuy.reading.coding import coded


def all_of(lists: list[pl.Series]) -> pl.Series:
    ids = pl.concat(lists).unique()
    return ids.gather(tie_order(ids)).rechunk()


def places_in(known: pl.Series, ids: pl.Series) -> Array:
    """Or -1. Ids match by how they are written."""
    if ids is known:
        return np.arange(len(ids))
    if ids.dtype != known.dtype:
        ids, known = ids.cast(pl.String), known.cast(pl.String)
    found = ids.to_frame("id").join(
        known.to_frame("id").with_row_index(), "id", "left", maintain_order="left"
    )
    return found["index"].cast(pl.Int64).fill_null(-1).to_numpy()


def stacked(shops: list[Purchases], products: pl.Series | None = None) -> Purchases:
    """Customers in the order given. `products` must be in order, and hold those of every shop."""
    lists = [shop.products[: 0 if shop.products is products else None] for shop in shops]
    codes, distinct = coded(*lists)
    products = (
        distinct.gather(tie_order(distinct)).alias(lists[0].name) if products is None else products
    )
    numbers = places_in(products, distinct).astype(np.uint32)[codes]

    def days(name: str) -> Array | None:
        if not any(shop.has_dates for shop in shops):
            return None
        return np.concatenate(
            [getattr(s, name) if s.has_dates else np.full(len(s), NO_DAY, np.int32) for s in shops]
        )

    bought = [
        shop.bought if shop.products is products else numbers[first:][shop.bought]
        for shop, first in zip(shops, starts_of(np.array([*map(len, lists)])), strict=False)
    ]
    return Purchases(
        starts_of(np.concatenate([np.diff(shop.starts) for shop in shops])),
        np.concatenate(bought),
        pl.concat([shop.customers for shop in shops], rechunk=True),
        products,
        first_days=days("first_days"),
        last_days=days("last_days"),
    )


def merged(shops: list[Purchases], catalogue: Purchases | None = None) -> Purchases:
    """Customers in order and once each, with the products and names of `catalogue`."""
    whole = stacked(shops, None if catalogue is None else catalogue.products)
    order = tie_order(whole.customers)
    ids = whole.customers.gather(order)
    whole = whole.of_customers(
        order.filter(ids.ne_missing(ids.shift())).to_numpy().astype(np.int64)
    )
    return whole if catalogue is None else replace(whole, names=catalogue.names)
