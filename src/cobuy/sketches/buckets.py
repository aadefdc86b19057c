"""Buckets of sets, from their keys."""

from collections.abc import Callable

import numpy as np

from cobuy.engines.threads import for_each
from cobuy.errors import TooLargeError
from cobuy.kernels.arrays import Array
from cobuy.kernels.buckets import Buckets, BucketScratch, fill_buckets
from cobuy.table import free_memory


def make_buckets(
    parts: int, keys_of: Callable[[int], Array], most_keys: int, ends: Array, threads: int
) -> Buckets:
    """Each part has up to `most_keys` keys of (bucket, set), and an equal share of `ends`."""
    room, depth = most_keys + most_keys // 2 + 1, len(ends) // parts
    entries = np.empty(parts * room + 1, np.int32)
    entries[0] = -1

    def fill(part: int) -> None:
        keys = keys_of(part)
        keys.sort()
        own = ends[part * depth : (part + 1) * depth]
        own[:] = 0
        fill_buckets(keys, 1 + part * room, entries, own)

    for_each(fill, list(range(parts)), threads)
    return Buckets(entries, ends)


def check_room(keys: int, advice: str) -> None:
    if keys > 1 << 24 and keys > min(free_memory() // 10, 1 << 31):
        raise TooLargeError(
            f"The buckets would hold {keys:,} keys, more than fit in memory. {advice}"
        )


def bucket_scratch(sets: int, items: int) -> BucketScratch:
    return BucketScratch(
        np.zeros(sets, np.uint8), np.empty(sets + 1, np.uint32), np.zeros(items, np.uint8)
    )
