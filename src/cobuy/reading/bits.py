"""Strings of bits, as purchases: a string is a customer, and a position a product."""

from typing import Any

import numpy as np
import polars as pl

from cobuy.errors import CobuyError
from cobuy.ids import listed
from cobuy.kernels.arrays import Array, starts_of
from cobuy.kernels.fuzzy import list_ones
from cobuy.options import ReadOptions
from cobuy.purchases import Account, Purchases
from cobuy.reading.files import open_files
from cobuy.reading.text import as_utf8


def from_array(array: Array) -> Purchases:
    """A table of 0 and 1, or a list of unsigned fingerprints. Rows are numbered from 0."""
    if array.ndim == 1 and array.dtype.kind == "u":
        packed = (
            array.astype(f"<u{array.itemsize}").view(np.uint8).reshape(len(array), array.itemsize)
        )
        return _purchases(packed, 8 * array.itemsize, pl.Series(np.arange(len(array))), "an array")
    if array.ndim != 2 or array.dtype.kind not in "biuf" or ((ones := array == 1) != array).any():
        raise CobuyError(
            "An array must be a table of 0 and 1, or a list of unsigned whole numbers. "
            "For packed bytes, pass numpy.unpackbits(array, axis=1)."
        )
    packed = np.packbits(ones, axis=1, bitorder="little")
    return _purchases(packed, array.shape[1], pl.Series(np.arange(len(array))), "an array")


def from_bit_files(source: Any, options: ReadOptions) -> Purchases:
    """Strings go by the number of their line, from 1."""
    files = [
        as_utf8(f, options.get("encoding"))
        for f in open_files(source if isinstance(source, list) else [source])
    ]
    name = files[0].name
    text = pl.concat([pl.read_lines(file.source, glob=False).to_series() for file in files])
    lines = text.str.replace_all(r"[\s,;\ufeff]", "").to_frame("bits").with_row_index("line", 1)
    if (lines := lines.filter(pl.col("bits") != "")).is_empty():
        raise CobuyError(f"{name} is empty.")
    bits, width = pl.col("bits"), len(lines["bits"][0])
    if (bad := lines.filter(bits.str.contains("[^01]") | (bits.str.len_bytes() != width))).height:
        raise CobuyError(
            f"{name}, line {bad['line'][0]}: expected {width} characters of 0 or 1, as on the "
            f"first line, not {listed(bad['bits'][:1])}."
        )
    table = np.frombuffer(lines["bits"].str.join("").cast(pl.Binary).item(), np.uint8)
    packed = np.packbits(table.reshape(-1, width) & 1, axis=1, bitorder="little")
    return _purchases(packed, width, lines["line"].cast(pl.Int64), name)


def _purchases(packed: Array, bits: int, ids: pl.Series, name: str) -> Purchases:
    words = np.zeros((len(packed), packed.shape[1] // 8 + bool(packed.shape[1] % 8)), "<u8")
    words.view(np.uint8)[:, : packed.shape[1]] = packed
    starts = starts_of(np.bitwise_count(words).sum(axis=1))
    ones = np.empty(starts[-1], np.uint32)
    list_ones(words, starts, ones)
    account = Account([f"{name} as strings of {bits:,} bits"], len(ids))
    return Purchases(starts, ones, ids, pl.Series(np.arange(bits)), account=account)
