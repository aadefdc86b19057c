"""An index that takes changes: customers as they were, and the few who have changed since.

A changed customer gets a new row at the end, and their old row is marked as dead. A search asks
the index, drops the dead, and scans the new rows.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl

from cobuy.errors import CobuyError
from cobuy.ids import listed, spellings, tie_key
from cobuy.kernels.arrays import Array, places_of, starts_of
from cobuy.kernels.ballots import Rows
from cobuy.kernels.nearest import Nearest
from cobuy.kernels.scanning import scan_rows
from cobuy.purchases import Purchases
from cobuy.search.index import nearest_index
from cobuy.search.neighbours import exact_finder
from cobuy.search.probes import NOBODY, Probes, basket_probe
from cobuy.search.sets import Items, distinct_sets


class UnknownCustomerError(CobuyError):
    """Nobody by that id has a purchase."""


@dataclass(frozen=True)
class Asker:
    row: int  # or NOBODY
    products: Array  # ascending
    unknown: int = 0


def _with(array: Array, used: int, more: Array) -> Array:
    """`array`, or a larger one, with `more` after its first `used` values."""
    if used + len(more) > len(array):
        array, old = np.empty((used + len(more)) * 9 // 8 + 1024, array.dtype), array
        array[:used] = old[:used]
    array[used : used + len(more)] = more
    return array


class LiveShop:
    def __init__(self, base: Purchases) -> None:
        self.base, self.first_new = base, len(base.customers)
        self.ids: list[str] = base.customers.to_list()  # by row
        self.products: list[str] = base.products.to_list()
        self.names: list[str | None] = (
            [None] * len(self.products) if base.names is None else base.names.to_list()
        )
        self._row_of = dict(zip(self.ids, range(len(self.ids)), strict=True))
        self._number_of = dict(zip(self.products, range(len(self.products)), strict=True))
        self.rows = Rows(*(_with(array[:0], 0, array) for array in (base.starts, base.bought)))
        self.alive = _with(np.empty(0, bool), 0, np.ones(len(self.ids), bool))
        self.new_rows = np.empty(0, np.int64)  # the living ones
        self.buyers, self.has_names = base.buyers(), base.names is not None

    def remove(self, customers: Iterable[str]) -> None:
        dead = np.array([self._row_of.pop(c) for c in customers if c in self._row_of], np.int64)
        self.alive[dead] = False
        self.new_rows = self.new_rows[self.alive[self.new_rows]]
        np.subtract.at(self.buyers, self.rows.products[places_of(self.rows.starts, dead)], 1)

    def append(self, standing: pl.DataFrame, names: dict[str, str]) -> None:
        """The whole purchases of customers who have no living row."""
        distinct = standing["product"].unique().to_list()
        for product in sorted({*distinct} - self._number_of.keys(), key=tie_key):
            self._number_of[product] = len(self.products)
            self.products.append(product)
            self.names.append(None)
        for product in names.keys() & self._number_of.keys():
            self.names[self._number_of[product]] = (
                self.names[self._number_of[product]] or names[product]
            )
        self.has_names |= bool(names)
        numbers = np.fromiter(
            map(self._number_of.__getitem__, standing["product"].to_list()), np.uint32
        )
        standing = pl.DataFrame({"customer": standing["customer"], "number": numbers}).sort(
            "customer", "number"
        )
        ids, sizes = (standing["customer"].rle().struct.field(name) for name in ("value", "len"))
        first, end = len(self.ids), self.rows.starts[len(self.ids)]
        self.rows = Rows(
            _with(self.rows.starts, first + 1, end + starts_of(sizes.to_numpy())[1:]),
            _with(self.rows.products, end, standing["number"].to_numpy()),
        )
        self.alive = _with(self.alive, first, np.ones(len(ids), bool))
        self.ids += ids.to_list()
        self._row_of.update(zip(self.ids[first:], range(first, len(self.ids)), strict=True))
        self.new_rows = np.append(self.new_rows, np.arange(first, len(self.ids)))
        if len(self.buyers) < len(self.products):
            self.buyers = np.pad(self.buyers, (0, len(self.products) - len(self.buyers)))
        np.add.at(self.buyers, numbers, 1)

    def asker(self, customer: object, basket: Iterable[object] | None) -> Asker:
        if (customer is None) == (basket is None):
            raise CobuyError(
                "Give one customer or one basket. For everyone, use the store as a source."
            )
        if basket is not None:
            known, unknown = self.product_numbers(basket)
            if not len(known) and not unknown:
                raise CobuyError("The basket is empty.")
            return Asker(NOBODY, known, unknown)
        for written in spellings(customer):
            if (row := self._row_of.get(written)) is not None:
                return Asker(
                    row, self.rows.products[self.rows.starts[row] : self.rows.starts[row + 1]]
                )
        raise UnknownCustomerError(f"Unknown customer {listed([customer])}.")

    def product_numbers(self, wanted: Iterable[object]) -> tuple[Array, int]:
        written = {
            next((s for s in spellings(p) if s in self._number_of), str(p).strip()) for p in wanted
        } - {""}
        known = sorted(self._number_of[p] for p in written if p in self._number_of)
        return np.array(known, np.uint32), len(written) - len(known)


class LiveSearch:
    def __init__(self, shop: LiveShop, items: Items | None, measure: int, threads: int) -> None:
        self._shop, self._measure = shop, measure
        self._distinct = distinct = distinct_sets(shop.base, threads, items)
        index, items = nearest_index(distinct, measure), distinct.items
        self._finder = lru_cache(8)(lambda k: exact_finder(distinct, index, measure, k))
        self._weights = (
            items.weights.items[items.of_product]
            if items.weights
            else np.ones(len(items.products), np.int64)
        )
        self._marks = np.zeros(len(self._weights), np.uint8)
        self._no_id = shop.base.customers.clear(1)

    def nearest(self, asker: Asker, k: int) -> Nearest:
        shop, found = self._shop, self._indexed(asker, k)
        if not len(shop.new_rows):
            return found
        scanned = self._scanned(asker, found.similarity[-1] if len(found.customers) == k else 0.0)
        if not len(scanned[0]):
            return found
        rows, similarity, shared = (
            np.concatenate(both) for both in zip(found[1:], scanned, strict=True)
        )
        order = np.argsort(-similarity, kind="stable")
        order = order[: np.count_nonzero(similarity >= similarity[order[min(k, len(order)) - 1]])]
        # Among equals the index has its own in order, so only ties with a new row need sorting.
        levels = -similarity[order]
        for level in np.unique(levels[order >= len(found.customers)]):
            start, stop = levels.searchsorted(level), levels.searchsorted(level, "right")
            if stop - start > 1:
                order[start:stop] = sorted(
                    order[start:stop].tolist(), key=lambda at: tie_key(shop.ids[rows[at]])
                )
        order = order[:k]
        return Nearest(np.array([0, len(order)]), rows[order], similarity[order], shared[order])

    def _indexed(self, asker: Asker, k: int) -> Nearest:
        shop, distinct = self._shop, self._distinct
        if NOBODY < asker.row < shop.first_new:
            probe = Probes(
                distinct.sets,
                distinct.of_customer[asker.row : asker.row + 1],
                np.array([asker.row]),
                self._no_id,
            )
        else:
            known = asker.products[asker.products < len(distinct.items.products)]
            probe = basket_probe(
                distinct.items, known, asker.unknown + len(asker.products) - len(known), self._no_id
            )
        asked = k if len(shop.ids) == shop.first_new else k + k // 8 + 2
        while True:
            found = self._finder(asked)(probe, 0, 1)
            living = shop.alive[found.customers].nonzero()[0][:k]
            if len(living) == len(found.customers):
                return found
            if len(living) == k or len(found.customers) < asked:
                return Nearest(
                    np.array([0, len(living)]), *(column[living] for column in found[1:])
                )
            asked *= 4

    def _scanned(self, asker: Asker, least: float) -> tuple[Array, ...]:
        shop, unknown = self._shop, self._distinct.items.unknown_weight
        if new := len(shop.products) - len(self._weights):
            self._weights = np.pad(self._weights, (0, new), constant_values=unknown)
            self._marks = np.pad(self._marks, (0, new))
        rows = (
            shop.new_rows
            if asker.row < shop.first_new
            else shop.new_rows[shop.new_rows != asker.row]
        )
        n = int(self._weights[asker.products].sum()) + asker.unknown * unknown
        out = Nearest(
            rows[:0], *(np.empty(len(rows), kind) for kind in (np.uint32, float, np.int64))
        )
        used = scan_rows(
            shop.rows,
            rows,
            asker.products,
            n,
            self._weights,
            self._measure,
            least,
            self._marks,
            out,
        )
        return tuple(column[:used] for column in out[1:])
