"""Quantities in their usual spellings."""

import polars as pl

from cobuy.reading.vendors import MISSING

_NUMBER = r"^'?(?P<before>[-−–(+]?) ?(?P<digits>[\d.,' \u00a0\u202f’]*\d)"
_NUMBER += r"(?:e(?P<power>[-+]?\d{1,2}))?(?P<after>[-)]?)[ \pL×.]*$"
_WHOLE = r"(?:\d*|[1-9]\d{{0,2}}(?:{group}\d{{3}})+)"


def read_quantities(values: pl.Series, decimal_mark: str | None) -> list[pl.Series]:
    """Each reading that the column allows: 1,250 is a little over one, or over a thousand.

    A blank is null, and anything else that is no number is NaN.
    """
    if values.dtype.is_numeric() or values.dtype == pl.Boolean:
        return [values.cast(pl.Float64).fill_nan(None)]
    text = values.cast(pl.String).str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    blank = text.is_null() | (text == "") | text.is_in(MISSING)
    parts = text.str.extract_groups(_NUMBER).struct.unnest()
    readings = [_read(parts, blank, mark) for mark in decimal_mark or ".,"]
    fewest = min(reading.is_nan().sum() for reading in readings)
    readings = [reading for reading in readings if reading.is_nan().sum() == fewest]
    return readings[:1] if readings[0].equals(readings[-1]) else readings


def _read(parts: pl.DataFrame, blank: pl.Series, mark: str) -> pl.Series:
    group = "[,]" if mark == "." else "[.]"
    digits = pl.col("digits").str.replace_all(r"[^\d.,]", "")
    well_formed = digits.str.contains(f"^{_WHOLE.format(group=group)}(?:[{mark}]\\d+)?$")
    size = digits.str.replace_all(group, "").str.replace(",", ".").cast(pl.Float64, strict=False)
    size *= 10.0 ** pl.col("power").cast(pl.Int32).fill_null(0)
    negative = ~pl.col("before").is_in(["", "+"]) | (pl.col("after") == "-")
    number = pl.when(well_formed).then(pl.when(negative).then(-size).otherwise(size))
    return parts.select(pl.when(~blank).then(number.fill_null(float("nan")))).to_series()
