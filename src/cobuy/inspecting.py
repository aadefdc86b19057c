"""What was read, for a person to check."""

from dataclasses import dataclass
from datetime import date
from typing import Any, Unpack

import numpy as np
import polars as pl

from cobuy.inputs import read
from cobuy.options import ReadOptions

_TOP_PRODUCTS = 10
_SIZES = {"smallest": 0, "median": 50, "90th percentile": 90, "largest": 100}


@dataclass(frozen=True)
class Inspection:
    taken: list[str]
    rows_read: int
    rows_used: int
    rows_skipped: dict[str, int]
    customers: int
    products: int
    purchases: int
    dates: tuple[date, date] | None
    date_problem: str | None
    basket_sizes: dict[str, int]
    top_products: pl.DataFrame

    def __str__(self) -> str:
        dates = " to ".join(map(str, self.dates)) if self.dates else self.date_problem or "none"
        sizes = ", ".join(f"{label} {size:,}" for label, size in self.basket_sizes.items())
        lines = [
            *(("Taken", taken) for sentence in self.taken for taken in sentence.split("; ")),
            ("Rows read", f"{self.rows_read:,}"),
            ("Rows used", f"{self.rows_used:,}"),
            *(("Rows skipped", f"{rows:,} {why}") for why, rows in self.rows_skipped.items()),
            ("Customers", f"{self.customers:,}"),
            ("Products", f"{self.products:,}"),
            ("Purchases", f"{self.purchases:,} (a customer's repeats of a product count once)"),
            ("Dates", dates),
            ("Basket sizes", sizes),
            *(
                ("" if rank else "Top products", f"{buyers:,} buyers: {' '.join(map(str, label))}")
                for rank, (*label, buyers) in enumerate(self.top_products.fill_null("").rows())
            ),
        ]
        return "\n".join(f"{label:<14}{value}" for label, value in lines)


def inspect(
    source: Any, *, threads: int | None = None, **reading: Unpack[ReadOptions]
) -> Inspection:
    """What was taken for each column, what became of the rows, and the shop in a few figures."""
    purchases = read(source, threads=threads, **reading)
    account = purchases.account
    buyers = purchases.buyers()
    names = {} if purchases.names is None else {"name": purchases.names}
    products = pl.DataFrame({"product": purchases.products, **names, "buyers": buyers})
    sizes = np.diff(purchases.starts) if len(purchases.customers) else np.zeros(1)
    return Inspection(
        account.taken,
        account.rows,
        account.used,
        account.skipped,
        len(purchases.customers),
        len(purchases.products),
        len(purchases),
        account.dates,
        purchases.date_problem,
        {label: int(np.percentile(sizes, at, method="lower")) for label, at in _SIZES.items()},
        products.sort("buyers", descending=True, maintain_order=True).head(_TOP_PRODUCTS),
    )
