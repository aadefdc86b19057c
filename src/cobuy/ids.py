"""Ids as callers name them, and the one order that breaks every tie."""

import csv
from collections.abc import Iterable
from typing import TypeAlias

import polars as pl

Ids: TypeAlias = str | int | Iterable[object]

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


def find(known: pl.Series, wanted: Ids, *, commas: bool = False) -> tuple[list[int], list[str]]:
    """The places of the wanted ids in `known`, each once, and the ids that are not there.

    Ids match by how they are written, so 10 finds "10". With `commas`, one string is a list,
    unless the whole of it is an id.
    """
    written = known.cast(pl.String)
    if isinstance(wanted, str):
        split = commas and wanted.strip() not in written
        one_line = " ".join(wanted.splitlines())
        wanted = next(csv.reader([one_line], skipinitialspace=True), []) if split else [wanted]
    elif not isinstance(wanted, Iterable):
        wanted = [wanted]
    given = pl.Series([str(value) for value in wanted], dtype=pl.String)
    trimmed = given.str.strip_chars()
    spellings = [given, trimmed, fold_emails(trimmed)]
    hits = written.is_in(pl.concat(spellings).implode()).arg_true()
    places = [
        spelling.replace_strict(written.gather(hits), hits, default=None, return_dtype=pl.UInt32)
        for spelling in spellings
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
