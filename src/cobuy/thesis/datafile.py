"""datafile.txt: on each line a customer's number, then product numbers."""

from pathlib import Path

import polars as pl

from cobuy.errors import CobuyError
from cobuy.ids import listed
from cobuy.reading.files import open_files
from cobuy.reading.text import as_utf8


def read_lines(path: Path) -> pl.Series:
    file = as_utf8(next(open_files([path])), None)
    return pl.read_lines(file.source, glob=False).to_series().str.strip_prefix("\ufeff")


def whole_numbers(lines: pl.DataFrame, pattern: str, name: str) -> pl.DataFrame:
    """From (line, text) to (line, number), with a row for each match of `pattern`."""
    cells = lines.select("line", pl.col("text").str.extract_all(pattern)).explode("text")
    cells = cells.drop_nulls().with_columns(number=pl.col("text").cast(pl.Int64, strict=False))
    if (bad := cells.filter((pl.col("number") < 0).fill_null(True))).height:
        raise CobuyError(
            f"{name}, line {bad['line'][0]}: {listed(bad['text'][:1])} is no whole number from 0."
        )
    return cells.drop("text")


def numbered(lines: pl.Series) -> pl.DataFrame:
    return lines.to_frame("text").with_row_index("line", 1)


def parse_purchases(lines: pl.DataFrame, name: str) -> pl.DataFrame:
    """From (line, text) to (customer, product). A line's first row has no product."""
    opens = (pl.col("line") != pl.col("line").shift()).fill_null(True)
    return whole_numbers(lines, r"\S+", name).select(
        customer=pl.when(opens).then("number").forward_fill(),
        product=pl.when(~opens).then("number"),
    )
