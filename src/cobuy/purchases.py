"""Who bought what: the one thing that all layers share."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np
import polars as pl

from cobuy.errors import CobuyError
from cobuy.ids import Ids, find, listed
from cobuy.kernels import indexing
from cobuy.kernels.arrays import Array, places_of, starts_of

NO_DAY = -(1 << 15)  # earlier than any purchase


def count_values(values: Array, distinct: int) -> Array:
    counts = np.zeros(distinct, np.int64)
    indexing.count_values(values, counts)
    return counts


def _sizes(customers: int, purchases: int, products: int | None) -> str:
    catalogue = "" if products is None else f"{products:,} products, "
    return f"{customers:,} customers, {catalogue}{purchases:,} purchases"


@dataclass
class Account:
    """How the input was understood, and what became of each of its rows."""

    taken: list[str] = field(default_factory=list)  # a sentence for each table
    rows: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    dates: tuple[date, date] | None = None  # the first and last of the rows used
    names: pl.DataFrame | None = None  # product, name, and in how many rows

    @property
    def used(self) -> int:
        return self.rows - sum(self.skipped.values())

    def refuse_if_unused(self) -> None:
        if not self.used:
            why = (
                f"every row was skipped ({self._reasons()})"
                if self.rows
                else "it has a header and no rows"
            )
            raise CobuyError(f"There are no purchases in {self.taken[0]}: {why}.")

    def _reasons(self) -> str:
        return ", ".join(f"{rows:,} {reason}" for reason, rows in self.skipped.items())

    def rows_summary(self) -> str:
        more = f" and {len(self.taken) - 1:,} more" if len(self.taken) > 1 else ""
        rows = f"{self.rows:,} rows" + (f" (skipped: {self._reasons()})" if self.skipped else "")
        return f"Read {''.join(self.taken[:1])}{more}: {rows}"

    def summary(self, customers: int, purchases: int, products: int | None = None) -> str:
        return f"{self.rows_summary()}; {_sizes(customers, purchases, products)}."

    def skip(self, reason: str, rows: int) -> None:
        if rows:
            self.skipped[reason] = self.skipped.get(reason, 0) + int(rows)


@dataclass(frozen=True, repr=False, eq=False)
class Purchases:
    """Customer i bought the products bought[starts[i]:starts[i + 1]], in ascending order.

    Customers and products are numbered by their place in `customers` and `products`, which hold
    their ids from the smallest. Make one with `cobuy.read`.
    """

    starts: Array  # int64
    bought: Array  # uint32
    customers: pl.Series
    products: pl.Series
    names: pl.Series | None = None  # by product
    first_days: Array | None = None  # int32, beside `bought`: days from 1970, or NO_DAY
    last_days: Array | None = None
    date_problem: str | None = None  # why the dates in the input cannot be used
    account: Account = field(default_factory=Account)
    # Where repeats or returns hide how things stood on an earlier day: the log up to that day.
    read_until: Callable[[date], Purchases] | None = None

    def __len__(self) -> int:
        return len(self.bought)

    def __repr__(self) -> str:
        return f"<Purchases: {_sizes(len(self.customers), len(self), len(self.products))}>"

    def summary(self) -> str:
        """One line on what was read."""
        return self.account.summary(len(self.customers), len(self), len(self.products))

    @property
    def has_dates(self) -> bool:
        return self.last_days is not None

    def days(self) -> Array | None:
        """For jobs that use dates: doubtful ones stop these jobs, and no others."""
        if self.date_problem:
            raise CobuyError(self.date_problem)
        return self.last_days

    def to_frame(self) -> pl.DataFrame:
        """A row for each customer and product, with the date of the last purchase if known."""
        columns = {
            "customer": self.customers.gather(self.owners()),
            "product": self.products.gather(self.bought),
        }
        if self.names is not None:
            columns["name"] = self.names.gather(self.bought)
        if self.last_days is not None:
            columns["date"] = pl.Series(self.last_days).replace(NO_DAY, None).cast(pl.Date)
        return pl.DataFrame(columns)

    def of_customers(self, customers: Array) -> Purchases:
        """Only these customers, in this order, and still all products."""
        starts = starts_of(self.starts[customers + 1] - self.starts[customers])
        places = places_of(self.starts, customers)
        return replace(self._taken(places, starts), customers=self.customers.gather(customers))

    def where(self, kept: Array) -> Purchases:
        """Only these purchases, and still all customers and products."""
        return self._taken(kept, starts_of(kept)[self.starts])

    def _taken(self, places: Array, starts: Array) -> Purchases:
        first, last = (
            days if days is None else days[places] for days in (self.first_days, self.last_days)
        )
        return replace(
            self,
            starts=starts,
            bought=self.bought[places],
            first_days=first,
            last_days=last,
            read_until=None,
        )

    def only_sold(self) -> Purchases:
        """Without the products that nobody has bought."""
        if (sold := self.buyers() > 0).all():
            return self
        return replace(
            self,
            bought=(np.cumsum(sold) - 1).astype(np.uint32)[self.bought],
            products=self.products.filter(sold),
            names=None if self.names is None else self.names.filter(sold),
        )

    def trimmed(self) -> Purchases:
        """Without the customers and products that have no purchase."""
        if (active := np.diff(self.starts) > 0).all():
            return self.only_sold()
        starts, customers = self.starts[np.append(active, True)], self.customers.filter(active)
        return replace(self.only_sold(), starts=starts, customers=customers)

    def owners(self) -> Array:
        """The customer of each purchase."""
        return np.repeat(np.arange(len(self.customers), dtype=np.uint32), np.diff(self.starts))

    def buyers(self) -> Array:
        """How many bought each product."""
        return count_values(self.bought, len(self.products))

    def labels(self) -> pl.Series:
        """What to call each product."""
        ids = self.products.cast(pl.String)
        return ids if self.names is None else self.names.zip_with(self.names.is_not_null(), ids)

    def customer_numbers(self, wanted: Ids) -> Array:
        places, missing = find(self.customers, wanted)
        if missing:
            some = listed(self.customers[:3])
            raise CobuyError(f"Unknown customer {listed(missing)}. Ids here look like {some}.")
        return np.array(places, np.int64)

    def product_numbers(self, wanted: Ids, where: str) -> tuple[Array, int]:
        """The products that are known, and how many others there are."""
        places, missing = find(self.products, wanted, commas=True)
        if missing:
            logging.getLogger("cobuy").warning("Nobody bought %s, in %s.", listed(missing), where)
        return np.array(places, np.uint32), len(missing)
