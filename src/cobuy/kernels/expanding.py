"""From matches between distinct sets to rows of customers."""

from typing import NamedTuple

import numpy as np

from cobuy.kernels.arrays import Array, Members, signed
from cobuy.kernels.jit import kernel
from cobuy.kernels.measures import similarity
from cobuy.kernels.sorting import SortScratch, sort_by_high_half
from cobuy.kernels.threshold import Matches


class PairColumns(NamedTuple):
    customer_a: Array  # the type of the labels
    customer_b: Array
    similarity: Array  # float64
    shared: Array  # int32


@kernel
def expand_pairs(
    matches: Matches,
    first: int,
    partners_from: int,
    members: Members,
    sizes: Array,
    labels: Array,
    measure: int,
    room: int,
    scratch: SortScratch,
    out: PairColumns,
) -> tuple[int, int]:
    """Pair each customer from `first` on with the later members of its matches, in order.

    Stops once `room` rows are written. Returns how many probes are done, and how many rows.
    """
    used, probes = 0, len(matches.starts) - 1
    for probe in range(probes):
        if used >= room:
            return probe, used
        customer = first + probe
        count = 0
        for at in range(matches.starts[probe], matches.starts[probe + 1]):
            other, shared = matches.sets[np.uint64(at)], matches.shared[np.uint64(at)]
            for place in range(members.starts[other + 1] - 1, members.starts[other] - 1, -1):
                member = signed(members.customers[np.uint64(place)])
                if member <= customer or member < partners_from:
                    break
                scratch.keys[np.uint64(count)] = (member << 32) | shared
                count += 1
        keys = scratch.keys[sort_by_high_half(scratch, count) :]
        n, label = sizes[customer], labels[customer]
        for i in range(count):
            row, partner, shared = np.uint64(used + i), np.uint32(keys[i] >> 32), np.int32(keys[i])
            out.customer_a[row] = label
            out.customer_b[row] = labels[partner]
            out.similarity[row] = similarity(measure, signed(shared), n, sizes[partner])
            out.shared[row] = shared
        used += count
    return probes, used
