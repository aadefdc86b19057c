"""From any source but a store to `Purchases`."""

import os
from typing import Any

import numpy as np
import polars as pl

from cobuy.errors import CobuyError
from cobuy.options import LAYOUTS, ReadOptions
from cobuy.purchases import Purchases
from cobuy.reading.assembly import assemble
from cobuy.reading.bits import from_array, from_bit_files
from cobuy.reading.coding import code_table
from cobuy.reading.lines import Lines
from cobuy.reading.sources import order_lines

_CHOICES = {"layout": LAYOUTS, "date_order": ("dmy", "mdy"), "decimal_mark": (".", ",")}


def read_source(source: Any, options: ReadOptions, threads: int) -> Purchases:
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
