"""A column as its values and a code for each row, so that each value is read and kept once."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from cobuy.engines.threads import for_each
from cobuy.hashes import BLOCK, hashed_blocks
from cobuy.kernels.arrays import Array
from cobuy.kernels.numbering import move_slots, number_hashes
from cobuy.reading.dates import without_time


class Coded(NamedTuple):
    codes: Array  # uint32
    values: pl.Series  # each is in use, and a few may be equal


def code_table(batches: Iterable[pl.DataFrame], threads: int) -> dict[str, Coded]:
    """Only one batch is held at a time. There must be at least one."""
    coders: dict[str, _Coder] = {}

    def add(column: pl.Series) -> None:
        coders[column.name].add(without_time(column) if column.name == "date" else column)

    for batch in batches:
        coders = coders or {name: _Coder() for name in batch.columns}
        for_each(add, batch.get_columns(), threads if batch.height > BLOCK else 1)
    return {name: coder.finish() for name, coder in coders.items()}


class _Coder:
    """Values are told apart by 96 bits of hash: among a billion, a clash has odds of 1 in 10¹¹."""

    def __init__(self) -> None:
        self._slots, self._known = np.zeros((1, 2), np.uint64), 0
        self._codes = bytearray()  # grows without copying
        self._values: list[pl.Series] = []

    def add(self, column: pl.Series) -> None:
        codes, firsts = np.empty((2, min(BLOCK, len(column))), np.uint32)
        self._values = self._values or [column.clear()]
        for block, hashes in hashed_blocks(column):
            if 4 * (most := self._known + len(block)) > 3 * len(self._slots):
                old, self._slots = self._slots, np.zeros((2 << most.bit_length(), 2), np.uint64)
                move_slots(old, self._slots)
            if new := number_hashes(hashes, self._slots, self._known, codes, firsts):
                self._values.append(detached(block.gather(firsts[:new].copy())))
                self._known += new
            self._codes += codes[: len(block)].data

    def finish(self) -> Coded:
        return Coded(np.frombuffer(self._codes, np.uint32), pl.concat(self._values, rechunk=True))


def detached(values: pl.Series) -> pl.Series:
    """Gathered text points into its batch, and would keep all of it in memory."""
    return values + "" if values.dtype == pl.String else values


def coded(*columns: pl.Series) -> Coded:
    """Of the columns, one after another."""
    return code_table((column.to_frame("id") for column in columns), 1)["id"]
