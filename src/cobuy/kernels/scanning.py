"""Similarities by a plain scan, for the few customers who are not in an index yet."""

import numpy as np

from cobuy.kernels.arrays import Array
from cobuy.kernels.ballots import Rows
from cobuy.kernels.jit import kernel
from cobuy.kernels.measures import similarity
from cobuy.kernels.nearest import Nearest


@kernel
def scan_rows(
    shop: Rows,
    rows: Array,
    own: Array,
    n: int,
    weights: Array,
    measure: int,
    least: float,
    marks: Array,
    out: Nearest,
) -> int:
    """The `rows` at or above `least` with a probe of size n. Returns how many there are."""
    for at in range(len(own)):
        marks[own[at]] = 1
    used = 0
    for place in range(len(rows)):
        shared = size = 0
        for at in range(shop.starts[rows[place]], shop.starts[rows[place] + 1]):
            product = shop.products[np.uint64(at)]
            shared, size = shared + marks[product] * weights[product], size + weights[product]
        if shared and similarity(measure, shared, n, size) >= least:
            out.customers[used], out.shared[used] = rows[place], shared
            out.similarity[used] = similarity(measure, shared, n, size)
            used += 1
    for at in range(len(own)):
        marks[own[at]] = 0
    return used
