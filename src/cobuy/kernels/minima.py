"""MinHash: the least value of each hash function over each set."""

import numpy as np

from cobuy.kernels.arrays import Array
from cobuy.kernels.hashing import scramble
from cobuy.kernels.jit import helper, kernel

NO_VALUE = 0xFFFFFFFF


@helper
def _value(table: Array | None, factors: Array, offsets: Array, key: int, function: int) -> int:
    if table is None:
        return np.uint32(factors[function] * key + offsets[function])  # type: ignore[return-value]
    return table[key, function]  # type: ignore[no-any-return]


@helper
def _less(a: int, b: int) -> int:
    return a if a < b else b


@kernel
def take_minima(
    starts: Array,
    items: Array,
    keys: Array,
    table: Array | None,
    factors: Array,
    offsets: Array,
    out: Array,
) -> None:
    """Function j gives an item table[key, j], or without a table factors[j]·key + offsets[j]."""
    for row in range(len(out)):
        least, start, last = out[row], starts[row], starts[row + 1] - 1
        for j in range(len(least)):
            least[j] = NO_VALUE
        # Four items to a pass over the row. Taking the last one twice changes no minimum.
        for at in range(start, last + 1, 4):
            a, b = keys[items[at]], keys[items[_less(at + 1, last)]]
            c, d = keys[items[_less(at + 2, last)]], keys[items[_less(at + 3, last)]]
            for j in range(len(least)):
                ab = _less(
                    _value(table, factors, offsets, a, j), _value(table, factors, offsets, b, j)
                )
                cd = _less(
                    _value(table, factors, offsets, c, j), _value(table, factors, offsets, d, j)
                )
                least[j] = _less(least[j], _less(ab, cd))


@kernel
def hash_bands(values: Array, rows: int, first: int, out: Array) -> None:
    """out[band, first + i] stands for the `rows` values of that band in values[i]."""
    for band in range(len(out)):
        for i in range(len(values)):
            state = np.uint64(0)
            for j in range(band * rows, (band + 1) * rows):
                state = (state + values[i, np.uint64(j)]) * np.uint64(0x9E3779B97F4A7C15)
            out[band, np.uint64(first + i)] = scramble(state) >> np.uint64(33)


@kernel
def count_shared(
    starts: Array, items: Array, ones: Array, others: Array, marks: Array, out: Array
) -> None:
    """The items that each pair of rows has in common. Equal `ones` should come together."""
    marked = -1
    for pair in range(len(out)):
        if ones[pair] != marked:
            marked = ones[pair]
            for at in range(starts[marked], starts[marked + 1]):
                marks[items[at]] = marked
        shared = 0
        for at in range(starts[others[pair]], starts[others[pair] + 1]):
            shared += marks[items[np.uint64(at)]] == marked
        out[pair] = shared
