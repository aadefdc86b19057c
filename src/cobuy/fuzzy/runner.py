"""One round of map, shuffle and reduce, for any of the rules."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from cobuy.engines.threads import Worker, for_each, in_order
from cobuy.hashes import id_hashes
from cobuy.kernels.arrays import Array, starts_of
from cobuy.kernels.fuzzy import (
    Entries,
    FuzzyScratch,
    Strings,
    deal_entries,
    map_strings,
    reduce_entries,
)
from cobuy.kernels.fuzzy_rules import NAIVE, Plan
from cobuy.purchases import Purchases
from cobuy.search.sets import Items, make_sets

_BLOCK_ENTRIES, _ROOM = 1 << 16, 1 << 18


@dataclass
class Counts:
    sent: int = 0
    compared: int = 0
    reducers: int = 0
    largest: int = 0


def in_positions(shop: Purchases, items: Items | None, threads: int) -> Purchases:
    """With `items`, positions run from the rarest product to the commonest."""
    if items is None:
        return shop
    return replace(
        shop,
        bought=make_sets(
            shop.starts,
            shop.bought,
            np.arange(len(shop.customers), dtype=np.uint32),
            items,
            threads,
        ).items,
    )


def as_strings(shop: Purchases, plan: Plan) -> Strings:
    groups = (
        id_hashes(shop.customers) % plan.groups
        if plan.rule == NAIVE
        else np.zeros(len(shop.customers))
    )
    return Strings(shop.starts, shop.bought, groups.astype(np.uint32))


def _scratch(plan: Plan) -> FuzzyScratch:
    return FuzzyScratch(*(np.empty(2 * plan.distance + 2, kind) for kind in (np.int64, np.uint64)))


def _new_entries(count: int) -> Entries:
    return Entries(*(np.empty(count, kind) for kind in (np.uint64, np.uint32, np.uint64)))


def mapped(strings: Strings, plan: Plan, copies: float, threads: int) -> list[Entries]:
    """`copies` is about how many keys a string has."""
    count, step = len(strings.groups), max(int(_BLOCK_ENTRIES / max(copies, 1)), 1)

    def send(start: int) -> Entries:
        stop, room = min(start + step, count), int(1.2 * min(step, count) * copies)
        while (
            used := map_strings(
                strings, start, stop, plan, _scratch(plan), out := _new_entries(room)
            )
        ) > room:
            room = used
        return Entries(*(column[:used] for column in out))

    return for_each(send, list(range(0, count, step)), threads)


def shuffled(blocks: list[Entries], threads: int, stable: bool = False) -> Entries:
    """In order of key, and if `stable` in the same order on every machine. `blocks` is used up."""
    entries = _new_entries(sum(len(block.keys) for block in blocks))
    bits = min((len(entries.keys) // _BLOCK_ENTRIES).bit_length() + 1, 10)

    def sizes(block: Entries) -> Array:
        return np.bincount((block.keys >> 64 - bits).view(np.int64), minlength=1 << bits)

    places = starts_of(sum(map(sizes, blocks), np.zeros(1 << bits, np.int64)))
    next_place = places.copy()
    while blocks:
        deal_entries(blocks.pop(), 64 - bits, next_place, entries)

    def sort(part: int) -> None:
        own = slice(*places[part : part + 2])
        order = np.argsort(entries.keys[own], stable=stable)
        for column in entries:
            column[own] = column[own][order]

    for_each(sort, list(range(1 << bits)), threads)
    return entries


def reducer_sizes(entries: Entries) -> Array:
    opens = np.flatnonzero((entries.keys[1:] ^ entries.keys[:-1]) > 3) + 1
    return np.diff(opens, prepend=0, append=len(entries.keys)) if len(entries.keys) else opens


def reduced(
    strings: Strings,
    entries: Entries,
    plan: Plan,
    counts: Counts,
    threads: int,
    share: tuple[int, int] = (0, 1),
) -> Iterator[Array]:
    """Blocks of (string, string, distance), from the entries in stripe `share[0]` of `share[1]`.

    Work is cut by entry, so a heavy key is split like any other stretch.
    """
    sizes = reducer_sizes(entries)
    largest = int(sizes.max(initial=0))
    if not share[0]:
        counts.sent, counts.reducers, counts.largest = len(entries.keys), len(sizes), largest

    def new_worker() -> Worker[tuple[Array, int]]:
        scratch, out = _scratch(plan), np.empty((3, _ROOM + largest), np.uint32)

        def work(start: int, stop: int) -> tuple[int, tuple[Array, int]]:
            if share[1] > 1:
                stop = min(stop, (start // 256 + 1) * 256)
                if start // 256 % share[1] != share[0]:
                    return stop, (out[:, :0], 0)
            stop, used, compared = reduce_entries(strings, entries, start, stop, plan, scratch, out)
            return stop, (out[:, :used].copy(), compared)

        return work

    for (pairs, compared), _ in in_order(new_worker, len(entries.keys), threads, "Comparing"):
        counts.compared += compared
        yield pairs


def pair_frame(ids: pl.Series, smaller: Array, larger: Array, distances: Array) -> pl.DataFrame:
    columns = {"customer_a": ids.gather(smaller), "customer_b": ids.gather(larger)}
    return pl.DataFrame(columns | {"distance": distances.astype(np.int32)})
