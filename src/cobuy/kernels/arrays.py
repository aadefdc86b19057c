"""The bundles of arrays that kernels share.

Kernels call a product an *item*, and number items from the rarest to the commonest. The 64
commonest are the *head*: a set holds them as the bits of one word. All others are the *tail*.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Word = Any  # 64 bits, unsigned

# In a kernel, int() keeps an unsigned type, and unsigned with signed makes a float.
signed = cast(Callable[[Any], int], np.int64)

HEAD_ITEMS = 64
SIEVE_WIDTH = 32


class Sets(NamedTuple):
    """Set i holds items[starts[i]:starts[i + 1]], in ascending order."""

    starts: Array  # int64
    items: Array  # uint32
    sizes: Array  # int64: the number of items, or their total weight; unknown products count too
    heads: Array  # uint64


class Lists(NamedTuple):
    """For each item, an entry for each set that holds it, from the smallest set to the largest.

    The entry arrays end in SIEVE_WIDTH spare places, so that a whole block can always be read.
    """

    starts: Array  # int64
    sets: Array  # uint32
    sizes: Array  # float32
    heads: Array  # uint64
    rests: Array  # uint64: a hashed bitmap of the set's later tail items; empty if not kept


class Members(NamedTuple):
    """The customers of distinct set i are customers[starts[i]:starts[i + 1]], ascending."""

    starts: Array  # int64
    customers: Array  # uint32


class Weights(NamedTuple):
    items: Array  # int64
    head_bytes: Array  # int64, 8 x 256: the weight of each value of each byte of a head


class Index(NamedTuple):
    sets: Sets
    lists: Lists
    members: Members
    first_head: int


def starts_of(lengths: Array) -> Array:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def places_of(starts: Array, rows: Array) -> Array:
    """Where the values of these rows are."""
    sizes = starts[rows + 1] - starts[rows]
    return np.asarray(
        np.arange(sizes.sum()) + np.repeat(starts[rows] - starts_of(sizes)[:-1], sizes)
    )
