"""Order lines from the layouts that have a line for each customer."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from cobuy.errors import CobuyError
from cobuy.ids import listed
from cobuy.reading.coding import code_table
from cobuy.reading.layouts import Lists
from cobuy.reading.lines import Lines
from cobuy.reading.sheets import Headed, whole
from cobuy.reading.vendors import MISSING, TOTALS

_NOT_BOUGHT = r"^(?:[-+]?0*(?:[.,]0*)?|-[\d.,]+|false|no)$"
_BOUGHT = r"^(?:\+?[\d.,]+|true|yes|x)$"


def from_lists(lists: Lists, lines_before: int, threads: int) -> tuple[Lines, int]:
    """Baskets are numbered on from `lines_before`. Returns how many lines this sheet adds."""
    cells = lists.sheet.lists(lists.separator)
    frame, empty = listed_purchases(cells, lists.numbered, lines_before)
    return Lines(code_table([frame], threads), describe_lists(lists), {"empty": empty}), len(cells)


def describe_lists(lists: Lists) -> str:
    how = "numbered: a customer, then products" if lists.numbered else "baskets: a customer a line"
    return f"{lists.sheet.name} as {how}"


def listed_purchases(
    cells: pl.Series, numbered: bool, lines_before: int
) -> tuple[pl.DataFrame, int]:
    """Also says how many lines are empty."""
    line = pl.int_range(lines_before + 1, lines_before + 1 + pl.len(), dtype=pl.Int64)
    frame = pl.DataFrame({"product": cells}).with_columns(customer=line).explode("product")
    frame = frame.filter(pl.col("product").str.strip_chars() != "")
    opens = (pl.col("customer") != pl.col("customer").shift()).fill_null(True)
    empty = len(cells) - frame.select(opens.sum()).item()
    if numbered:
        alone = opens & opens.shift(-1, fill_value=True)
        frame = frame.select(
            customer=pl.when(opens).then("product").forward_fill(),
            product=pl.when(~opens).then("product"),
            keep=~opens | alone,
        )
        frame = frame.filter("keep").drop("keep")
    return frame, empty


def from_matrix(table: Headed, threads: int) -> Lines:
    names = {
        str(at): name.strip()
        for at, name in enumerate(table.header)
        if at and name.strip() and name.strip().lower() not in TOTALS
    }
    wide = table.load([0, *map(int, names)], whole).rename({"0": "customer"})
    wide = wide.filter(
        ~pl.col("customer").cast(pl.String).str.strip_chars().str.to_lowercase().is_in(TOTALS)
    )
    cell = pl.col("value").str.strip_chars().str.to_lowercase()
    long = (
        wide.lazy()
        .with_columns(pl.exclude("customer").cast(pl.String))
        .unpivot(index="customer")
        .filter(pl.col("value") != "0")
        .filter(~cell.str.contains(_NOT_BOUGHT), ~cell.is_in(MISSING))
        .collect()
    )
    if (odd := long.filter(~cell.str.contains(_BOUGHT))).height:
        raise CobuyError(
            f"In {table.name}, {listed(odd['value'][:1])} under {names[odd['variable'][0]]!r} is "
            "not a count. If the file is no matrix, name its --product-column."
        )
    frame = long.select("customer", product=pl.col("variable").replace_strict(names))
    frame = _with_idle_customers(frame, wide["customer"])
    return Lines(
        code_table([frame], threads),
        f"{table.name} as a matrix: a customer a row, a product a column",
    )


def from_sparse(matrix: Any, threads: int) -> Lines:
    rows = matrix.tocsr(copy=True)
    rows.sum_duplicates()
    everyone = np.arange(rows.shape[0], dtype=np.int64)
    customers, bought = np.repeat(everyone, np.diff(rows.indptr)), rows.data > 0
    products = rows.indices.astype(np.int64)
    frame = pl.DataFrame({"customer": customers[bought], "product": products[bought]})
    frame = _with_idle_customers(frame, pl.Series(everyone))
    return Lines(code_table([frame], threads), "a sparse matrix")


def from_mapping(baskets: Mapping[Any, Iterable[Any]], threads: int) -> Lines:
    if any(isinstance(b, str | bytes) or not isinstance(b, Iterable) for b in baskets.values()):
        raise CobuyError("Each value of a mapping must be a list or set of products.")
    lists = list(map(list, baskets.values()))
    owners = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    customers, products = _series(list(baskets)), _series([p for b in lists for p in b])
    if customers.n_unique() < len(customers):
        raise CobuyError("Two customers of the mapping are written alike, such as 7 and '7'.")
    frame = pl.DataFrame({"customer": customers.gather(owners), "product": products})
    frame = _with_idle_customers(frame, customers)
    return Lines(code_table([frame], threads), "a mapping", verbatim=True)


def _series(values: list[Any]) -> pl.Series:
    """Ids of one plain type keep it; any others become text."""
    try:
        series = pl.Series(values, dtype=None if values else pl.String)
        if not series.dtype.is_nested() and series.dtype != pl.Object:
            return series
    except TypeError, OverflowError:
        pass
    return pl.Series(list(map(str, values)))


def _with_idle_customers(frame: pl.DataFrame, everyone: pl.Series) -> pl.DataFrame:
    idle = everyone.filter(~everyone.is_in(frame["customer"].implode()))
    return pl.concat([frame, pl.DataFrame({"customer": idle})], how="diagonal")
