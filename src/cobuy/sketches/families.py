"""Families of hash functions over products."""

import hashlib
import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl

from cobuy.engines.threads import for_each
from cobuy.errors import CobuyError, whole_number
from cobuy.hashes import id_hashes
from cobuy.kernels.arrays import Array
from cobuy.kernels.minima import take_minima

MOST_HASHES = 10_000


@dataclass(frozen=True)
class Hasher:
    """A family, made ready for one list of products."""

    keys: Array  # uint32, by product
    table: Array | None
    factors: Array
    offsets: Array

    def minima(self, starts: Array, products: Array, out: Array | None = None) -> Array:
        shape = (len(starts) - 1, len(self.factors))
        out = np.empty(shape, np.uint32) if out is None else out
        take_minima(starts, products, self.keys, self.table, self.factors, self.offsets, out)
        return out

    def all_minima(self, starts: Array, products: Array, threads: int) -> Array:
        values = np.empty((len(starts) - 1, len(self.factors)), np.uint32)

        step = max(len(values) // (4 * threads), 1 << 10)

        def fill(first: int) -> None:
            self.minima(starts[first : first + step + 1], products, values[first : first + step])

        for_each(fill, list(range(0, len(values), step)), threads)
        return values


class Family(Protocol):
    def hasher(self, products: pl.Series) -> Hasher: ...

    def origins(self, values: Array) -> Array:
        """A number for each value: equal for equal values in a column, and as far as can be
        for the values that one product has in different columns."""


@dataclass(frozen=True)
class Seeded:
    """a·x + b modulo 2³², where x is a hash of the product's id."""

    hashes: int
    seed: int

    def __post_init__(self) -> None:
        whole_number("seed", self.seed, least=0)
        if whole_number("hashes", self.hashes) > MOST_HASHES:
            raise CobuyError(f"The limit is {MOST_HASHES:,} hashes.")

    def _constants(self) -> tuple[Array, Array, Array]:
        # Unlike NumPy's generators, this stream can never change.
        stream = hashlib.shake_128(str(int(self.seed)).encode()).digest(8 + 8 * self.hashes)
        words = np.frombuffer(stream, "<u4")
        return words[:2].view("<u8") | 1, words[2::2] | 1, words[3::2].copy()

    def hasher(self, products: pl.Series) -> Hasher:
        salt, factors, offsets = self._constants()
        return Hasher((id_hashes(products) * salt >> 32).astype(np.uint32), None, factors, offsets)

    def origins(self, values: Array) -> Array:
        _, factors, offsets = self._constants()
        inverses = np.array([pow(int(a), -1, 1 << 32) for a in factors], np.uint32)
        return np.asarray((values - offsets) * inverses)


def _tabled(table: Array) -> Hasher:
    unused = np.zeros(table.shape[1], np.uint32)
    return Hasher(np.arange(len(table), dtype=np.uint32), table.astype(np.uint32), unused, unused)


@dataclass(frozen=True, eq=False)
class Linear:
    """The thesis's (a·x + b) mod N on product numbers. It is biased on runs of numbers."""

    modulus: int  # below 2³², so that no product overflows
    factors: Array  # uint64, below the modulus
    offsets: Array

    def hasher(self, products: pl.Series) -> Hasher:
        rows = products.to_numpy().astype(np.uint64)[:, None] % self.modulus
        return _tabled((rows * self.factors + self.offsets) % self.modulus)

    def origins(self, values: Array) -> Array:
        n = self.modulus
        inverses = [pow(a, -1, n) if math.gcd(a, n) == 1 else 1 for a in self.factors.tolist()]
        inverse = np.array(inverses, np.uint64)
        return np.asarray((values * inverse + (n - self.offsets) * inverse % n) % n, np.uint32)


@dataclass(frozen=True, eq=False)
class Permutations:
    """The thesis's table of values, where product x takes row x mod N."""

    table: Array

    def hasher(self, products: pl.Series) -> Hasher:
        return _tabled(self.table[products.to_numpy() % len(self.table)])

    def origins(self, values: Array) -> Array:
        origins = np.empty_like(values)
        for at, column in enumerate(self.table.T):
            distinct, rows = np.unique(column, return_index=True)
            origins[:, at] = rows.take(np.searchsorted(distinct, values[:, at]), mode="clip")
        return origins
