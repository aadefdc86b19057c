"""Order lines: the one shape that every layout is brought into."""

from dataclasses import dataclass, field

import polars as pl


@dataclass
class Lines:
    """A row for each product of each order, with cells still as they were written.

    Columns: customer and product; where known also name, date, quantity, refunded and withdrawn
    (quantities to take off), and the flags cancelled and refund.
    """

    frame: pl.DataFrame
    taken: str
    skipped: dict[str, int] = field(default_factory=dict)  # rows that are not in the frame
    # In a log, cells such as NULL and Total stand for nobody, and a customer is their purchases.
    is_log: bool = False
    verbatim: bool = False  # ids are Python values, to be left exactly as they are
    header: tuple[str, str] | None = None  # of the customer and the product
    date_problem: str | None = None
    from_workbook: bool = False


def is_blank(frame: pl.DataFrame, column: str) -> pl.Expr:
    cell = pl.col(column)
    if frame.schema[column] == pl.String:
        return cell.is_null() | (cell.str.strip_chars() == "")
    return cell.is_null() | cell.is_nan() if frame.schema[column].is_float() else cell.is_null()


def as_text(frame: pl.DataFrame, column: str) -> pl.Expr:
    """A column as trimmed text, with null for a blank."""
    cell = pl.col(column).cast(pl.String).str.strip_chars()
    cell = cell.str.strip_suffix(".0") if frame.schema[column].is_float() else cell
    return pl.when(~is_blank(frame, column)).then(cell)
