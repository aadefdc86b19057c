"""parameters.txt: the sizes, the threshold and the hash functions."""

import itertools
import math
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from cobuy.errors import CobuyError, TooLargeError, whole_number
from cobuy.kernels.minima import NO_VALUE
from cobuy.sketches.families import MOST_HASHES, Linear, Permutations
from cobuy.thesis.datafile import numbered, parse_purchases, read_lines, whole_numbers
from cobuy.writing.files import replacing

_FUNCTIONS, _TABLE = "Parameters of Hash Functions", "Hash Values"
_HEAD = (
    ("the number of rows", NO_VALUE),
    ("the number of columns", 1 << 62),
    ("the number of hash functions", MOST_HASHES),
    ("the threshold, a whole percentage", 100),
)
_MOST_TABLE_VALUES = 200_000_000


@dataclass(frozen=True)
class Parameters:
    rows: int
    columns: int
    hashes: int
    percent: int
    family: Linear | Permutations

    def text(self) -> str:
        family, head = self.family, f"{self.rows}\n{self.columns}\n{self.hashes}\n{self.percent}\n"
        if isinstance(family, Linear):
            title, values, first = _FUNCTIONS, np.stack([family.factors, family.offsets], 1), 1
        else:
            title, values, first = _TABLE, family.table, 0
        body = pl.DataFrame(values, orient="row").with_row_index(offset=first)
        return f"{head}{title}\n{body.write_csv(separator=';', include_header=False)}"


def params(
    folder: str | os.PathLike[str],
    hashes: int = 100,
    threshold: int = 50,
    *,
    table: bool = False,
    seed: int = 0,
) -> Path:
    """Write parameters.txt for the folder's datafile.txt. The threshold is a percentage."""
    source, target = Path(folder, "datafile.txt"), Path(folder, "parameters.txt")
    bought = parse_purchases(numbered(read_lines(source)), str(source))
    with replacing(target) as file:
        file.write(draw(bought, hashes, threshold, table, seed).text().encode())
    return target


def draw(bought: pl.DataFrame, hashes: int, percent: int, table: bool, seed: int) -> Parameters:
    """A prime modulus above every product makes each function a permutation."""
    if whole_number("threshold", percent) > 100 or whole_number("hashes", hashes) > MOST_HASHES:
        raise CobuyError(f"The limits are a threshold of 100 percent and {MOST_HASHES:,} hashes.")
    if not isinstance(largest := bought["product"].max(), int):
        raise CobuyError("datafile.txt holds no purchases.")
    if largest >= 4_000_000_000:
        raise TooLargeError("Product numbers must be below 4,000,000,000. Use `cobuy pairs`.")
    rows = next(n for n in itertools.count(max(largest + 1, 2)) if _is_prime(n))
    random = np.random.default_rng(whole_number("seed", seed, least=0))
    family: Linear | Permutations
    if not table:
        family = Linear(rows, *(random.integers(low, rows, hashes, np.uint64) for low in (1, 0)))
    elif rows * hashes <= _MOST_TABLE_VALUES:
        ordered = np.repeat(np.arange(rows, dtype=np.uint32)[:, None], hashes, axis=1)
        family = Permutations(random.permuted(ordered, axis=0))
    else:
        raise TooLargeError(f"The table would hold {rows * hashes:,} values. Leave out --table.")
    return Parameters(rows, bought["customer"].n_unique(), hashes, percent, family)


def _is_prime(number: int) -> bool:
    return bool((number % np.arange(2, math.isqrt(number) + 1)).all())


def parse_parameters(text: pl.Series, name: str) -> Parameters:
    lines = numbered(text.str.strip_chars()).filter(pl.col("text") != "")

    def fault(at: int, expected: str) -> CobuyError:
        line = lines["line"][at] if at < lines.height else len(text) + 1
        return CobuyError(f"{name}, line {line}: expected {expected}.")

    head = [*lines["text"][:5], *[""] * 5]
    for at, (meaning, most) in enumerate(_HEAD):
        if not (head[at].isdecimal() and len(head[at]) < 20 and 1 <= int(head[at]) <= most):
            raise fault(at, f"{meaning}, from 1 to {most:,}")
    rows, columns, hashes, percent = map(int, head[:4])
    if head[4].lower() not in (_FUNCTIONS.lower(), _TABLE.lower()):
        raise fault(4, f"{_FUNCTIONS!r} or {_TABLE!r}")

    is_table = head[4].lower() == _TABLE.lower()
    height, width = (rows, hashes + 1) if is_table else (hashes, 3)
    shape = f"a row and {hashes} values" if is_table else "i;a;b"
    if len(odd := (lines["text"][5:].str.count_matches(r"[^;\s]+") != width).arg_true()):
        raise fault(5 + odd[0], f"{shape}, split by semicolons")
    if lines.height - 5 != height:
        raise fault(5 + min(height, lines.height - 5), f"exactly {height:,} lines of {shape}")
    body = whole_numbers(lines[5:], r"[^;\s]+", name)["number"].to_numpy().reshape(height, width)
    if not is_table:
        factors, offsets = (body[:, 1:] % rows).astype(np.uint64).T
        return Parameters(rows, columns, hashes, percent, Linear(rows, factors, offsets))
    valid = pl.Series(body[:, 0]).is_first_distinct().to_numpy() & (body[:, 0] < rows)
    if not (valid := valid & (body.max(axis=1) < NO_VALUE)).all():
        raise fault(5 + int(valid.argmin()), f"a new row below {rows}, and values below 2³² − 1")
    table = body[np.argsort(body[:, 0]), 1:].astype(np.uint32)
    return Parameters(rows, columns, hashes, percent, Permutations(table))
