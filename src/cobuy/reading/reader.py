"""`cobuy.read`."""

import logging
import os
from typing import Any, Unpack

import numpy as np
import polars as pl

from cobuy.engines.threads import thread_count
from cobuy.errors import CobuyError
from cobuy.forks import refuse_broken_fork
from cobuy.options import LAYOUTS, ReadOptions
from cobuy.purchases import Purchases
from cobuy.reading.assembly import assemble
from cobuy.reading.bits import from_array, from_bit_files
from cobuy.reading.coding import code_table
from cobuy.reading.lines import Lines
from cobuy.reading.sources import order_lines
from cobuy.store_mark import store_path

_CHOICES = {"layout": LAYOUTS, "date_order": ("dmy", "mdy"), "decimal_mark": (".", ",")}


def read(source: Any, *, threads: int | None = None, **options: Unpack[ReadOptions]) -> Purchases:
    """Read who bought what.

    `source` is a file, folder or glob (or a list of them), "-" for standard input, a database URL
    with `query`, a Polars, pandas or Arrow table, a SciPy sparse matrix with a row for each
    customer, or a mapping from customer to products. The layout and columns are worked out, and
    `options` overrule them: see `cobuy.ReadOptions`.
    """
    refuse_broken_fork()
    check_options(options)
    if isinstance(source, Purchases):
        if given := [option for option, value in options.items() if value not in (None, "auto")]:
            raise CobuyError(f"These purchases are read already, so give {given[0]} to cobuy.read.")
        return source
    try:
        purchases = _read(source, options, thread_count(threads))
    except pl.exceptions.ComputeError as error:
        raise CobuyError(f"Cannot read the input: {str(error).splitlines()[0]}") from None
    logging.getLogger("cobuy").info("%s", purchases.summary())
    return purchases


def _read(source: Any, options: ReadOptions, threads: int) -> Purchases:
    if (store := store_path(source)) is not None:
        from cobuy.store.snapshot import read_store  # the store reads its input through here

        return read_store(store, options)
    if isinstance(source, np.ndarray):
        return from_array(source)
    if options.get("layout") == "bits":
        if not isinstance(source, str | os.PathLike | list):
            raise CobuyError("--layout bits reads text files and NumPy arrays.")
        return from_bit_files(source, options)
    parts = order_lines(source, options, threads)
    purchases = assemble(parts, options, threads)
    if any(part.is_log for part in parts):
        purchases.account.refuse_if_unused()
    return purchases


def check_options(options: ReadOptions) -> None:
    if unknown := options.keys() - ReadOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    for option, choices in _CHOICES.items():
        if (value := options.get(option)) is not None and value not in choices:
            named = ", ".join(map(repr, choices))
            raise CobuyError(f"--{option.replace('_', '-')} must be one of {named}, not {value!r}.")


def from_frame(frame: pl.DataFrame, threads: int) -> Purchases:
    """From columns that cobuy made itself, whose ids are final. A null product is no purchase."""
    return assemble([Lines(code_table([frame], threads), "a table", verbatim=True)], {}, threads)
