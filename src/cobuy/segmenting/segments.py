"""Everyone's segment, and what sets each segment apart."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from cobuy.engines.threads import for_each
from cobuy.hashes import sample_of
from cobuy.kernels.arrays import Array
from cobuy.purchases import Purchases
from cobuy.recommending.catalogue import Sales
from cobuy.recommending.settings import Settings
from cobuy.segmenting.communities import NOWHERE, communities

GRAPH_CUSTOMERS = 20_000
NO_SEGMENT = "No segment"
_MARKS, _OFFERS, _BLOCK = 3, 3, 1 << 15
# A customer needs this share of the evidence that one product of a segment's very own would give.
_FIT = 0.2
_LEAST_LIFT = 0.6  # everyone strays now and then


@dataclass(frozen=True)
class Item:
    name: str
    buyers: int  # in the segment
    lift: float  # its share of buyers there, over that in the shop


@dataclass(frozen=True)
class Segment:
    number: int  # from 1, the largest first
    size: int
    mean_size: float
    marks: list[Item]  # what sets it apart
    offers: list[Item]

    @property
    def label(self) -> str:
        return ", ".join(item.name for item in self.marks)

    def __str__(self) -> str:
        offers = ", ".join(item.name for item in self.offers)
        then = f" Offer next: {offers}." if offers else ""
        return f"Segment {self.number}, {self.size:,} customers: {self.label}.{then}"


@dataclass(frozen=True)
class Segments:
    ids: pl.Series
    of_customer: Array  # a place in `each`, or NOWHERE
    runner_up: Array  # likewise
    margin: Array  # how far the customer's own segment is ahead of that one
    counts: sparse.csr_array  # segments x products: buyers
    each: list[Segment]

    @property
    def unplaced(self) -> int:
        return int(np.count_nonzero(self.of_customer == NOWHERE))

    def members(self) -> pl.DataFrame:
        labels = pl.Series([NO_SEGMENT, *(segment.label for segment in self.each)])
        numbers = pl.Series(self.of_customer + 1, dtype=pl.Int32)
        return pl.DataFrame(
            {"customer": self.ids, "segment": numbers, "label": labels.gather(numbers)}
        )

    def summary(self) -> pl.DataFrame:
        rows = [
            (s.number, s.label, s.size, ", ".join(item.name for item in s.offers))
            for s in self.each
        ]
        rows += [(0, NO_SEGMENT, self.unplaced, "")] if self.unplaced else []
        kinds = {"segment": pl.Int32, "label": pl.String, "size": pl.Int64, "offers": pl.String}
        return pl.DataFrame(rows, pl.Schema(kinds), orient="row")

    def __str__(self) -> str:
        rest = [f"{self.unplaced:,} customers fit no segment, and are marked 0."]
        return "\n".join([*map(str, self.each), *(rest if self.unplaced else [])])


def find_segments(shop: Purchases, wanted: int | None, seed: int, threads: int) -> Segments:
    """A sample's graph gives the groups, and everyone joins the one whose products they buy."""
    active = np.flatnonzero(np.diff(shop.starts))
    chosen = active[np.sort(sample_of(shop.customers.gather(active), GRAPH_CUSTOMERS))]
    sample = shop.of_customers(chosen)
    found = communities(sample, wanted, seed, threads)
    # Profiles are sharper once the sample's own strays have moved.
    moved = _place(sample, np.arange(len(found)), sample, found, threads)[0]
    found = np.unique(np.append(moved, NOWHERE), return_inverse=True)[1][:-1] - 1
    best, runner_up, margin = _place(shop, chosen, sample, found, threads)

    sizes = np.bincount(best[best != NOWHERE], minlength=1)
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= 2)]
    places = np.full(found.max(initial=0) + 2, NOWHERE)
    places[order] = np.arange(len(order))
    counts = _buyers(shop, places[best], len(order))
    sales, names = Sales.undated(shop) if shop.date_problem else Sales.of(shop), shop.labels()
    trend = sales.trend(Settings.half_life) ** Settings.trend
    each = [
        _describe(at + 1, int(sizes[old]), counts[[at]], sales, trend, names)
        for at, old in enumerate(order)
    ]
    return Segments(shop.customers, places[best], places[runner_up], margin, counts, each)


def _matrix(shop: Purchases, start: int, stop: int) -> sparse.csr_array:
    starts = shop.starts[start : stop + 1]
    bought = shop.bought[starts[0] : starts[-1]]
    shape = (len(starts) - 1, len(shop.products))
    return sparse.csr_array((np.ones(len(bought), np.int32), bought, starts - starts[0]), shape)


def _buyers(shop: Purchases, groups: Array, count: int) -> sparse.csr_array:
    placed = np.flatnonzero(groups != NOWHERE)
    members = (np.ones(len(placed), np.int32), (groups[placed], placed))
    return sparse.csr_array(members, (count, len(groups))) @ _matrix(shop, 0, len(groups))


def _evidence(buyers: Array, expected: Array) -> Array:
    """The log of a lift that is held back while it rests on few buyers. Any buyer is a hint."""
    lift = np.maximum((buyers + 1) / (expected + 1), _LEAST_LIFT)
    return np.asarray(np.log(lift) + 1e-9 * (buyers > 0))


def _place(
    shop: Purchases, chosen: Array, sample: Purchases, found: Array, threads: int
) -> tuple[Array, Array, Array]:
    """For each customer: the best group or NOWHERE, the second best, and the gap between them."""
    customers, groups = len(shop.customers), int(found.max(initial=NOWHERE)) + 1
    best, second, margin = *np.full((2, customers), NOWHERE), np.zeros(customers)
    if not groups:
        return best, second, margin
    buyers = sample.buyers()
    sold, counts = np.flatnonzero(buyers), _buyers(sample, found, groups)
    shares = counts.sum(axis=1) / len(sample)
    known = counts[:, sold].toarray().T
    table, bars = _evidence(known, np.outer(buyers[sold], shares)), -_FIT * np.log(shares)

    # A member's own purchases are no evidence that they belong.
    owners, products = sample.owners(), np.searchsorted(sold, sample.bought)
    own = found[owners]
    others = np.maximum(known[products, own] - 1, 0), shares[own] * (buyers[sample.bought] - 1)
    own_scores = np.bincount(owners, _evidence(*others), len(found))[found != NOWHERE]
    members, own = chosen[found != NOWHERE], found[found != NOWHERE]

    def place(start: int) -> None:
        scores = _matrix(shop, start, start + _BLOCK)[:, sold] @ table
        here, rows = (
            slice(*np.searchsorted(members, [start, start + _BLOCK])),
            slice(start, start + _BLOCK),
        )
        scores[members[here] - start, own[here]] = own_scores[here]
        everyone, top = np.arange(len(scores)), scores.argmax(axis=1)
        highest = scores[everyone, top]
        scores[everyone, top] = -1e9
        best[rows], second[rows] = (
            np.where(highest > bars[top], top, NOWHERE),
            scores.argmax(axis=1),
        )
        margin[rows] = highest - scores.max(axis=1)

    for_each(place, list(range(0, customers, _BLOCK)), threads)
    return best, second, margin


def _describe(
    number: int, size: int, row: sparse.csr_array, sales: Sales, trend: Array, names: pl.Series
) -> Segment:
    row.sort_indices()
    products, buyers = row.indices, row.data.astype(float)
    everywhere = sales.buyers[products]
    # Against the segment's share of purchases, or every product would mark out the big spenders.
    evidence = _evidence(buyers, everywhere * buyers.sum() / sales.buyers.sum())
    marks = np.lexsort((-buyers, -np.round(buyers**0.3 * evidence, 6)))[:_MARKS]
    # Votes from those who bought it, times those who have yet to.
    promise = buyers * (size - buyers) * np.exp(evidence / 2) * trend[products]
    promise[marks] *= 1e-6
    offers = np.argsort(-promise, kind="stable")[: min(_OFFERS, np.count_nonzero(promise))]

    def items(places: Array) -> list[Item]:
        lifts = buyers[places] / size / (everywhere[places] / sales.customers)
        rows = zip(names.gather(products[places]), buyers[places], lifts, strict=True)
        return [Item(name, int(count), float(lift)) for name, count, lift in rows]

    return Segment(number, size, buyers.sum() / size, items(marks), items(offers))
