"""The bulk of a store's events: numbered, sorted and netted, so that it opens quickly."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from cobuy.kernels.arrays import Array, places_of, starts_of
from cobuy.purchases import NO_DAY, Purchases, count_values
from cobuy.reading.assembly import usual_names
from cobuy.reading.coding import code_table
from cobuy.reading.vocabulary import number_ids
from cobuy.storage.events import EVENTS, IDS, Batch, netted

NETTED = [*IDS, "first", "last"]


@dataclass(frozen=True)
class Ledger:
    customers: pl.Series
    products: pl.Series
    names: pl.DataFrame
    # In order, with numbers for ids. Where a purchase stands, its first event has first and last.
    events: pl.DataFrame

    @staticmethod
    def of(batch: Batch, threads: int) -> Ledger:
        ids, events = [], batch.events
        for role, (codes, values) in code_table([events.select(IDS)], threads).items():
            ordered, numbers = number_ids(values, np.ones(len(values), bool))
            ids.append(ordered)
            events = events.with_columns(pl.Series(role, numbers.astype(np.uint32)[codes]))
        pair = pl.col("customer").cast(pl.Int64) * (1 << 32) + pl.col("product")
        standing = netted(events).select("first", "last", pair=pair)
        events = events.with_columns(pair=pair).join(standing, "pair", "left").sort("pair")
        opens = pl.col("pair").ne_missing(pl.col("pair").shift())
        events = events.with_columns(pl.when(opens).then(pl.col("first", "last"))).drop("pair")
        return Ledger(ids[0], ids[1], batch.names, events.rechunk())

    @cached_property
    def _starts(self) -> Array:
        return starts_of(
            count_values(self.events["customer"].to_numpy(writable=True), len(self.customers))
        )

    def of_customers(self, numbers: Array | None = None) -> pl.DataFrame:
        """Their events, with ids."""
        events = self.events if numbers is None else self.events[places_of(self._starts, numbers)]
        ids = {
            "customer": self.customers.gather(events["customer"]),
            "product": self.products.gather(events["product"]),
        }
        return pl.DataFrame({name: ids[name] if name in ids else events[name] for name in EVENTS})

    def without(self, customers: list[int]) -> Ledger:
        """With no trace of them, nor of products that only they bought."""
        events, ids = self.events.filter(~pl.col("customer").is_in(customers)), []
        for role, known in zip(IDS, (self.customers, self.products), strict=True):
            numbers = events[role].to_numpy(writable=True)
            used = count_values(numbers, len(known)) > 0
            events = events.with_columns(
                pl.Series(role, (np.cumsum(used) - 1).astype(np.uint32)[numbers])
            )
            ids.append(known.filter(used))
        return Ledger(
            ids[0], ids[1], self.names.filter(pl.col("product").is_in(ids[1].implode())), events
        )

    def purchases(self) -> Purchases:
        """With every customer and product that has an event."""
        standing = self.events.select(NETTED).drop_nulls("last")
        owners, bought, first, last = (column.to_numpy(writable=True) for column in standing)
        days = (first, last) if last.max(initial=NO_DAY) > NO_DAY else (None, None)
        starts, names = (
            starts_of(count_values(owners, len(self.customers))),
            usual_names(self.names, self.products),
        )
        return Purchases(starts, bought, self.customers, self.products, names, *days)
