"""Order lines: the one shape that every layout is brought into."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from cobuy.reading.coding import Coded, coded


@dataclass
class Lines:
    """A row for each product of each order, with cells still as they were written.

    Columns: customer and product; where known also name, date, quantity, refunded and withdrawn
    (quantities to take off), status, event, and cancelled (blank unless it was).
    """

    columns: dict[str, Coded]
    taken: str
    skipped: dict[str, int] = field(default_factory=dict)  # rows that are not in the columns
    # In a log, cells such as NULL and Total stand for nobody, and a customer is their purchases.
    is_log: bool = False
    verbatim: bool = False  # ids are Python values, to be left exactly as they are
    header: tuple[str, str] | None = None  # of the customer and the product
    date_problem: str | None = None
    from_workbook: bool = False


def stack(parts: list[Lines]) -> dict[str, Coded]:
    """Where files differ in a column's type, it becomes text."""
    if len(parts) == 1:
        return dict(parts[0].columns)
    stacked = {}
    for role in dict.fromkeys(role for part in parts for role in part.columns):
        kinds = [part.columns[role].values.dtype for part in parts if role in part.columns]
        mixed = len(set(kinds)) > 1 and not all(kind.is_integer() for kind in kinds)
        codes, values, before = [], [], 0
        for part in parts:
            rows = len(part.columns["customer"].codes)
            blank = Coded(np.zeros(rows, np.uint32), pl.Series(dtype=kinds[0]).clear(min(rows, 1)))
            column = part.columns.get(role, blank)
            codes.append(column.codes + np.uint32(before))
            values.append((as_text(column.values) if mixed else column.values).to_frame(role))
            before += len(column.values)
        together = pl.concat(values, how="vertical_relaxed", rechunk=True).to_series()
        stacked[role] = Coded(np.concatenate(codes), together)
        if role == "product" and together.dtype == pl.String:  # most come in every part
            same, distinct = coded(together)
            stacked[role] = Coded(same[stacked[role].codes], distinct)
    return stacked


def is_blank(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String:
        return (cells.str.strip_chars() == "").fill_null(True)
    return cells.is_nan().fill_null(True) if cells.dtype.is_float() else cells.is_null()


def as_text(cells: pl.Series) -> pl.Series:
    """Trimmed text, with null for a blank."""
    text = cells.cast(pl.String).str.strip_chars()
    if cells.dtype.is_float():
        return text.str.strip_suffix(".0").set(is_blank(cells), None)
    return text.set(text == "", None)
