"""Ids as callers name them, and the one order that breaks every tie."""

import csv
import re
from collections.abc import Iterable

import polars as pl

type Ids = str | int | Iterable[object]

_WHOLE = re.compile(r"[-+]?0*[0-9]{1,19}")
_EMAIL = r"^[^@\s]+@[^@\s]+$"


def fold_emails(ids: pl.Series) -> pl.Series:
    if not ids.str.contains("@", literal=True).any():
        return ids
    return ids.str.to_lowercase().zip_with(ids.str.contains(_EMAIL).fill_null(False), ids)


def tie_order(ids: pl.Series) -> pl.Series:
    """The places of ids from the smallest: whole numbers by value, then all others as text."""
    if ids.dtype != pl.String:
        return ids.arg_sort()
    numbers = ids.cast(pl.Int64, strict=False)
    if numbers.null_count() == len(ids):
        return ids.arg_sort()
    both = pl.DataFrame({"number": numbers, "text": ids})
    return both.select(pl.arg_sort_by("number", "text", nulls_last=True)).to_series()


def as_list(wanted: Ids | None) -> list[object] | None:
    """One string is a list, split at commas."""
    if isinstance(wanted, str):
        return [*next(csv.reader([" ".join(wanted.splitlines())], skipinitialspace=True), [])]
    return None if wanted is None else list(wanted) if isinstance(wanted, Iterable) else [wanted]


def find(known: pl.Series, wanted: Ids, *, commas: bool = False) -> tuple[list[int], list[str]]:
    """The places of the wanted ids in `known`, each once, and the ids that are not there.

    Ids match by how they are written, so 10 finds "10". With `commas`, one string is a list,
    unless the whole of it is an id.
    """
    written = known.cast(pl.String)
    whole = isinstance(wanted, str) and (not commas or wanted.strip() in written)
    wanted = [wanted] if whole else as_list(wanted) or []
    given = pl.Series([str(value) for value in wanted], dtype=pl.String)
    trimmed = given.str.strip_chars()
    tries = [given, trimmed, fold_emails(trimmed)]
    hits = written.is_in(pl.concat(tries).implode()).arg_true()
    places = [
        spelling.replace_strict(written.gather(hits), hits, default=None, return_dtype=pl.UInt32)
        for spelling in tries
    ]
    found = pl.select(pl.coalesce(places)).to_series()
    missing = trimmed.filter(found.is_null() & (trimmed != ""))
    return (
        found.drop_nulls().unique(maintain_order=True).to_list(),
        missing.unique(maintain_order=True).to_list(),
    )


def listed(names: Iterable[object], shown: int = 5) -> str:
    """A few names for a message."""
    names = [repr(str(name)[:60]) for name in names]
    more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + more


def tie_key(written: str) -> tuple[bool, int, str]:
    """`tie_order`, for one id."""
    number = int(written) if _WHOLE.fullmatch(written) else 1 << 63
    return (False, number, written) if -(1 << 63) <= number < 1 << 63 else (True, 0, written)


def spellings(wanted: object) -> tuple[str, str, str]:
    """As `find` tries them, for one id."""
    trimmed = str(wanted).strip()
    return str(wanted), trimmed, trimmed.lower() if re.match(_EMAIL, trimmed) else trimmed
