"""From coded columns to each customer's sorted row of products."""

from itertools import pairwise

import numpy as np

from cobuy.engines.threads import for_each
from cobuy.kernels.arrays import Array, starts_of
from cobuy.kernels.numbering import count_by_bucket, deal_keys, unpack_rows

type Field = tuple[Array, Array]  # a code for each row, and a number for each code

_BUCKET_ROWS, _MOST_BUCKETS = 1 << 16, 1 << 10


def sort_rows(
    customer: Field, product: Field, day: Field | None, kept: Array | None, count: int, threads: int
) -> tuple[Array, Array, Array | None, Array | None]:
    """The starts, products, first and last days of `count` customers, from the kept rows.

    Rows are dealt into buckets of customers, which are small enough to be sorted in the cache.
    """
    calendar, day_places = np.unique(day[1] if day else [0], return_inverse=True)
    calendar = calendar.astype(np.int32)
    codes = (customer[0], product[0], day[0] if day else product[0])
    numbers = tuple(n.astype(np.uint32) for n in (customer[1], product[1], day_places))
    kept, rows = np.empty(0, bool) if kept is None else kept, len(codes[0])
    product_bits = int(product[1].max(initial=0)).bit_length()
    day_bits = (len(calendar) - 1).bit_length()
    wanted = min(rows // _BUCKET_ROWS + 1, _MOST_BUCKETS)
    shift = min((count // wanted).bit_length(), 63 - product_bits - day_bits)
    buckets = (count >> shift) + 1

    cuts = np.linspace(0, rows, min(threads, wanted) + 1).astype(int)
    parts = [slice(*ends) for ends in pairwise(cuts)]

    def count_part(part: slice) -> Array:
        counts = np.zeros(buckets, np.int64)
        count_by_bucket(codes[0][part], numbers[0], kept[part], shift, counts)
        return counts

    places = starts_of(np.array(for_each(count_part, parts, threads)).T.ravel())
    keys, bounds = np.empty(places[-1], np.int64), places[:: len(parts)]

    def deal(at: int) -> None:
        own, bits = tuple(c[parts[at]] for c in codes), (shift, product_bits, day_bits)
        deal_keys(own, numbers, kept[parts[at]], bits, places[at :: len(parts)].copy(), keys)

    for_each(deal, list(range(len(parts))), threads)
    sizes, bought = np.zeros(count, np.int64), np.empty(len(keys), np.uint32)
    days = np.empty(len(keys) if day else 0, np.int32)

    def unpack(bucket: int) -> slice:
        own = slice(*bounds[bucket : bucket + 2])
        keys[own].sort()
        out = (sizes[bucket << shift :], bought[own], days[own])
        return slice(
            own.start, own.start + unpack_rows(keys[own], product_bits, day_bits, calendar, *out)
        )

    filled = for_each(unpack, list(range(buckets)), threads)
    starts = starts_of(sizes)
    first_days = days
    if starts[-1] < len(keys):
        if day:
            first_days = np.concatenate([keys[part] for part in filled], dtype=np.int32)
        bought = np.concatenate([bought[part] for part in filled])
        days = np.concatenate([days[part] for part in filled])
    return (starts, bought, first_days, days) if day else (starts, bought, None, None)
