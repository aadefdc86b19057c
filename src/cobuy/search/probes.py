"""Whom a search is for: everyone, named customers, or a basket that belongs to nobody yet."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from cobuy.errors import CobuyError
from cobuy.ids import Ids
from cobuy.kernels.arrays import Array, Sets
from cobuy.purchases import Purchases
from cobuy.search.sets import DistinctSets, Items, make_sets

NOBODY = -1


@dataclass(frozen=True)
class Probes:
    sets: Sets
    rows: Array  # uint32: each probe's set
    customers: Array  # int64: each probe's customer, or NOBODY
    ids: pl.Series
    basket: Array | None = None  # its known products, ascending


def ranked(ids: pl.Series, first: int, starts: Array) -> dict[str, pl.Series]:
    """The leading columns for the ids from `first` on, whose lists begin at `starts`."""
    lengths = np.diff(starts)
    owners = np.repeat(np.arange(first, first + len(lengths), dtype=np.uint32), lengths)
    ranks = np.arange(1, starts[-1] + 1, dtype=np.int32)
    ranks -= np.repeat(starts[:-1].astype(np.int32), lengths)
    return {"customer": ids.gather(owners), "rank": pl.Series(ranks)}


def probes_of(ids: pl.Series, distinct: DistinctSets, customers: Array) -> Probes:
    return Probes(distinct.sets, distinct.of_customer[customers], customers, ids.gather(customers))


def choose_probes(
    purchases: Purchases, distinct: DistinctSets, customer: Ids | None, basket: Ids | None
) -> Probes:
    if basket is None and customer is None:
        return probes_of(purchases.customers, distinct, np.arange(len(purchases.customers)))
    if basket is None and customer is not None:
        return probes_of(purchases.customers, distinct, purchases.customer_numbers(customer))
    if customer is not None or basket is None:
        raise CobuyError("Give customers or a basket, not both.")
    known, unknown = purchases.product_numbers(basket, "the basket")
    if not len(known) and not unknown:
        raise CobuyError("The basket is empty.")
    return basket_probe(distinct.items, known, unknown, purchases.customers.clear(1))


def basket_probe(items: Items, known: Array, unknown: int, ids: pl.Series) -> Probes:
    row = np.zeros(1, np.uint32)
    sets = make_sets(np.array([0, len(known)]), known, row, items, threads=1)
    sets.sizes[0] += unknown * items.unknown_weight
    return Probes(sets, row, np.array([NOBODY]), ids, np.sort(known))
