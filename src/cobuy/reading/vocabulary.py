"""Cleans the distinct ids of a column, and numbers them from the smallest."""

import numpy as np
import polars as pl

from cobuy.errors import CobuyError
from cobuy.ids import fold_emails, tie_order
from cobuy.kernels.arrays import Array
from cobuy.reading.vendors import plain

_ROUNDED = r"^\d(?:[.,]\d+)?[Ee]\+\d\d$"


def clean_ids(values: pl.Series, role: str, has_fractions: bool = False) -> pl.Series:
    """Ids as they were meant, with null for a blank. `has_fractions` speaks for unseen ones."""
    if values.dtype.is_float():
        values = values.fill_nan(None)
        if (huge := values.abs() >= 2 ** (53 if values.dtype == pl.Float64 else 24)).any():
            raise _ruined(role, values.filter(huge)[0])
        return values.cast(pl.Int64) if (values == values.floor()).all() else values
    if values.dtype != pl.String:
        return values
    values = values.str.strip_chars()
    values = values.set(values == "", None)
    if len(odd := values.filter(values.str.contains(r'[.+"]'))):
        if (ruined := odd.str.contains(_ROUNDED)).any():
            raise _ruined(role, odd.filter(ruined)[0])
        # pandas writes 17850.0, unless 1.5 beside it shows that the fraction is part of the id.
        fractions = odd.str.extract(r"^\d+\.(\d+)$").drop_nulls()
        if not has_fractions and len(fractions) and (fractions == "0").all():
            values = values.str.replace(r"^(\d+)\.0$", "$1")
        if odd.str.starts_with('="').any():  # how exports make a spreadsheet keep zeros
            values = values.str.replace(r'^="([^"]+)"$', "$1")
    return fold_emails(values) if role == "customer" else values


def is_one_of(values: pl.Series, words: tuple[str, ...]) -> Array:
    found = np.zeros(len(values), bool)
    if values.dtype == pl.String:
        # Comparing is far quicker than folding case, and rules out every id that is a number.
        could_be = (values < "0") | (values >= ":") | any(word[:1].isdigit() for word in words)
        places = (could_be & (values.str.len_bytes() <= 2 * max(map(len, words)))).arg_true()
        found[places] = values.gather(places).str.to_lowercase().is_in(words).to_numpy()
    return found


def says(cells: pl.Series, words: set[str]) -> pl.Series:
    cells = cells.cast(pl.String)
    meant = [cell for cell in cells.unique().drop_nulls() if plain(cell) in words]
    return cells.is_in(pl.Series(meant, dtype=pl.String).implode()).fill_null(False)


def number_ids(values: pl.Series, wanted: Array) -> tuple[pl.Series, Array]:
    """The distinct wanted ids in order, and each value's place among them, or -1."""
    places = np.flatnonzero(wanted)
    kept = values if len(places) == len(values) else values.gather(places)
    order = tie_order(kept)
    ordered = kept.gather(order)
    fresh = ordered.ne_missing(ordered.shift())
    numbers = np.full(len(values), -1, np.int64)
    numbers[places[order.to_numpy()]] = np.cumsum(fresh.to_numpy()) - 1
    return ordered.filter(fresh).rechunk(), numbers


def _ruined(role: str, value: object) -> CobuyError:
    return CobuyError(
        f"The {role} id {value} has been rounded as a number, so different ids now look alike. "
        "Export the file again, and keep that column as text."
    )
