"""Customers as the kernels want them: distinct sets, of items numbered from rare to common."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cobuy.engines.threads import for_each
from cobuy.kernels import indexing
from cobuy.kernels.arrays import HEAD_ITEMS, Array, Members, Sets, Weights, starts_of
from cobuy.purchases import Purchases, count_values

_WEIGHT_UNIT = 1 << 32  # weights are whole numbers, so that their sums do not depend on order
_SORT_BLOCK = 1 << 16


@dataclass(frozen=True)
class Items:
    of_product: Array  # uint32
    products: Array  # uint32, by item
    buyers: Array  # int64, by item
    first_head: int
    weights: Weights | None
    unknown_weight: int  # of a product that nobody has bought


@dataclass(frozen=True)
class Groups:
    members: Members
    of_customer: Array  # uint32

    def __len__(self) -> int:
        return len(self.members.starts) - 1

    def firsts(self) -> Array:
        return self.members.customers[self.members.starts[:-1]]


@dataclass(frozen=True)
class DistinctSets(Groups):
    items: Items
    sets: Sets
    threads: int  # for whatever is built on them

    @cached_property
    def holders(self) -> Array:
        """How many sets hold each item."""
        return count_values(self.sets.items, len(self.items.products))


def ascending(sizes: Array) -> Array:
    """A stable order. NumPy sorts 16-bit numbers by radix, many times faster."""
    if sizes.max(initial=0) < 1 << 16:
        return np.argsort(sizes.astype(np.uint16), kind="stable")
    order = np.argsort(np.minimum(sizes, 0xFFFF).astype(np.uint16), kind="stable")
    large = order[np.count_nonzero(sizes < 0xFFFF) :]
    large[:] = large[np.argsort(sizes[large], kind="stable")]
    return order


def number_items(counts: Array, customers: int | None = None) -> Items:
    """From each product's buyers. With the number of all customers, rare products weigh more."""
    products = ascending(counts).astype(np.uint32)
    of_product = np.empty_like(products)
    of_product[products] = np.arange(len(products), dtype=np.uint32)
    buyers, first_head = counts[products], max(len(products) - HEAD_ITEMS, 0)
    if customers is None:
        return Items(of_product, products, buyers, first_head, None, 1)

    def weigh(buyers: Array) -> Array:
        rarity = np.log1p(customers / np.maximum(buyers, 1))
        return np.asarray(np.rint(rarity * _WEIGHT_UNIT), np.int64)

    weights, head = weigh(buyers), np.zeros(HEAD_ITEMS, np.int64)
    head[: len(weights) - first_head] = weights[first_head:]
    bits_of_byte = (np.arange(256) >> np.arange(8)[:, None]) & 1
    table = Weights(weights, head.reshape(8, 8) @ bits_of_byte)
    return Items(of_product, products, buyers, first_head, table, int(weigh(np.ones(1))[0]))


def make_sets(starts: Array, bought: Array, rows: Array, items: Items, threads: int) -> Sets:
    """The chosen rows of products, as sets of items."""
    set_starts = starts_of(np.diff(starts)[rows])
    sets = Sets(
        set_starts,
        np.empty(set_starts[-1], np.uint32),
        np.zeros(len(rows), np.int64),
        np.zeros(len(rows), np.uint64),
    )
    weights = items.weights.items if items.weights else np.ones(len(items.products), np.int64)
    item_bits = len(items.products).bit_length()

    def fill(block: tuple[int, int]) -> None:
        first, last = block
        keys = np.empty(set_starts[last] - set_starts[first], np.int64)
        indexing.key_items(starts, bought, rows[first:last], items.of_product, item_bits, keys)
        keys.sort()
        indexing.store_items(keys, item_bits, first, items.first_head, weights, sets)

    cuts = np.searchsorted(set_starts, np.arange(0, set_starts[-1], _SORT_BLOCK)).tolist()
    for_each(fill, list(zip(cuts, [*cuts[1:], len(rows)], strict=False)), threads)
    return sets


def collapse(starts: Array, values: Array, by_last: bool) -> Groups:
    """Groups of equal rows, numbered by their first customer or by their last."""
    customers = len(starts) - 1
    hashes = np.empty(customers, np.uint64)
    indexing.hash_rows(starts, values, hashes)
    order = np.arange(customers, dtype=np.uint32)
    of_customer, rows = np.empty((2, customers), np.uint32)
    table = np.zeros(1 << (2 * customers).bit_length(), np.uint32)
    count = indexing.number_distinct_rows(
        starts, values, hashes, order[::-1].copy() if by_last else order, table, of_customer, rows
    )
    if by_last:
        of_customer = np.uint32(max(count - 1, 0)) - of_customer
    members = Members(starts_of(count_values(of_customer, count)), order)
    indexing.group_members(of_customer, members.starts.copy(), members)
    return Groups(members, of_customer)


def distinct_sets(
    purchases: Purchases, threads: int, items: Items | None = None, by_last: bool = False
) -> DistinctSets:
    groups = collapse(purchases.starts, purchases.bought, by_last)
    items = items or number_items(purchases.buyers())
    sets = make_sets(purchases.starts, purchases.bought, groups.firsts(), items, threads)
    return DistinctSets(groups.members, groups.of_customer, items, sets, threads)
