"""A column as its distinct values and a code for each row, so that each value is read once."""

from typing import NamedTuple

import numpy as np
import polars as pl

from cobuy.kernels.arrays import Array
from cobuy.kernels.numbering import move_slots, number_hashes

_BLOCK = 1 << 16


class Coded(NamedTuple):
    codes: Array  # uint32
    values: pl.Series


def code_column(column: pl.Series) -> Coded:
    """Values are told apart by 96 bits of hash: among a billion, a clash has odds of 1 in 10¹¹."""
    codes, firsts = np.empty(len(column), np.uint32), np.empty(_BLOCK, np.uint32)
    slots, known = np.zeros((1, 2), np.uint64), 0
    values = [column.clear()]
    for start in range(0, len(column), _BLOCK):
        block = column.slice(start, _BLOCK)
        if 3 * (known + len(block)) > 2 * len(slots):
            old, slots = slots, np.zeros((2 << (known + len(block)).bit_length(), 2), np.uint64)
            move_slots(old, slots)
        hashes, checks = (block.hash(seed).to_numpy(writable=True) for seed in (1, 2))
        if new := number_hashes(hashes, checks, slots, known, codes[start:], firsts):
            values.append(block.gather(firsts[:new].copy()))
            known += new
    return Coded(codes, pl.concat(values, rechunk=True))
