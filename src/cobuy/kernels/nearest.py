"""The k customers of an index who are nearest to a probe."""

from typing import NamedTuple

import numpy as np

from cobuy.kernels.arrays import SIEVE_WIDTH, Array, Index, Members, Sets, Weights, Word, signed
from cobuy.kernels.bits import lowest_bit, popcount, prefetch
from cobuy.kernels.indexing import bit
from cobuy.kernels.jit import helper, kernel
from cobuy.kernels.measures import SLACK, largest_partner, ratio, similarity
from cobuy.kernels.shortlist import Shortlist, begin, offer, raise_cut, rank
from cobuy.kernels.walking import (
    Bound,
    MatchScratch,
    count_entries,
    counted,
    head_weight,
    item_weight,
    mark_tail,
    marked,
    open_tally,
    settle,
    sieve,
)

_AHEAD = 16


class Nearest(NamedTuple):
    """Probe i's neighbours are at [starts[i]:starts[i + 1]], the nearest first."""

    starts: Array  # int64
    customers: Array  # uint32
    similarity: Array  # float64
    shared: Array  # int64: the number of products in common, or their weight


@kernel
def find_nearest(
    index: Index,
    set_of_customer: Array,
    weights: Weights | None,
    probes: Sets,
    rows: Array,
    selves: Array,
    measure: int,
    k: int,
    scratch: MatchScratch,
    best: Shortlist,
    out: Nearest,
) -> None:
    """Find the neighbours of each probe of `rows`, leaving out its customer in `selves`.

    The index lists every item of every set, and numbers sets by their first customer.
    """
    sets, lists, tally = index.sets, index.lists, scratch.tally
    wanted = k + 1
    used = 0
    out.starts[0] = 0
    for probe in range(len(rows)):
        row = rows[probe]
        items = probes.items[probes.starts[row] : probes.starts[row + 1]]
        n, head = probes.sizes[row], probes.heads[row]
        tail_length = len(items) - popcount(head)
        floor = open_tally(tally, n)
        begin(best, wanted)

        # Sets that share several tail items tend to be the nearest, and set a high level early.
        repeats, counting = 0, len(lists.rests) == 0
        for at in range(tail_length if counting else 0):
            start, stop = lists.starts[items[at]], lists.starts[items[at] + 1]
            weight = item_weight(weights, items[at])
            repeats = count_entries(tally, floor, lists.sets, start, stop, weight, repeats)
        level = 0.0
        for at in range(repeats):
            if at + _AHEAD < repeats:
                _fetch(index, tally.repeats[np.uint64(at + _AHEAD)])
                prefetch(sets.heads, signed(tally.repeats[np.uint64(at + _AHEAD)]))
                _fetch_members(index, tally.repeats[np.uint64(at + _AHEAD // 2)])
            other = tally.repeats[at]
            shared = counted(tally, floor, other) + head_weight(weights, head & sets.heads[other])
            score = ratio(measure, shared, n, sets.sizes[other])
            if score >= level:
                offer_members(best, index.members, other, wanted, score, shared)
                level = SLACK * raise_cut(best)

        # After counting, every other set shares one tail item at most, and its head tells the rest.
        # An index of very short sets skips that, and goes by bitmaps as in `match_sets`.
        sieved, later_head, later_tail = 0 if counting else tail_length, head, 0
        mark_tail(items[:sieved], scratch)
        for at in range(sieved):
            later_tail += item_weight(weights, items[at])
        for at in range(len(items)):
            item = items[at]
            sure = item_weight(weights, item)
            if at >= tail_length:
                later_head &= later_head - np.uint64(1)
            if at == 0 or at >= tail_length:
                heavy, heavy_unit, light_unit = _split_by_weight(index, weights, later_head)
            rest, others = np.uint64(0), lists.heads
            bound = Bound(float(sure), heavy, heavy_unit, later_head ^ heavy, light_unit)
            later_tail -= sure if at < sieved else 0
            if at + 1 < sieved:
                rest, others, unit = (
                    scratch.rests[at],
                    lists.rests,
                    float(item_weight(weights, items[at + 1])),
                )
                hidden_by_collisions = sieved - at - 1 - popcount(rest)
                bound = Bound(sure + unit * hidden_by_collisions, head, heavy_unit, rest, unit)
            most = sure + later_tail + head_weight(weights, later_head)
            start, stop = lists.starts[item], lists.starts[item + 1]
            # Entries come by size and id: none can beat an earlier one that shares all it could.
            # And once enough have come, one must share more than this item to beat them.
            unbeatable, enough = 0, start + wanted
            more = SLACK * (sure + item_weight(weights, items[-1]))
            stop = min(stop, enough) if most == sure else stop
            largest = largest_partner(measure, level, n, most)
            while start < stop and lists.sizes[start] <= largest and unbeatable < wanted:
                least = more if start >= enough else 0.0
                passed = sieve(lists, others, start, stop, bound, measure, level, n, 0, least)
                if passed:
                    ahead = passed & (passed - 1)
                    while ahead:
                        _fetch(index, lists.sets[np.uint64(start + lowest_bit(ahead))])
                        ahead &= ahead - 1
                    ahead = passed & (passed - 1)
                    while ahead:
                        _fetch_members(index, lists.sets[np.uint64(start + lowest_bit(ahead))])
                        ahead &= ahead - 1
                    while passed:
                        entry = np.uint64(start + lowest_bit(passed))
                        passed &= passed - 1
                        other = lists.sets[entry]
                        # A set that shares a rarer head item had its turn in that item's list.
                        shared = sure + head_weight(weights, later_head & lists.heads[entry])
                        if settle(tally, floor, other):
                            if rest & others[entry]:
                                shared += marked(sets, other, scratch.in_probe, weights) - sure
                            unbeatable += shared == most
                            score = ratio(measure, shared, n, sets.sizes[other])
                            offer_members(best, index.members, other, wanted, score, shared)
                    level = SLACK * raise_cut(best)
                    largest = largest_partner(measure, level, n, most)
                start += SIEVE_WIDTH

        for at in range(sieved):
            scratch.in_probe[items[at]] = 0
        used = write_nearest(best, sets, set_of_customer, selves[probe], measure, n, k, used, out)
        out.starts[probe + 1] = used


@helper
def _fetch(index: Index, row: int) -> None:
    prefetch(index.sets.sizes, signed(row))
    prefetch(index.members.starts, signed(row))


@helper
def _fetch_members(index: Index, row: int) -> None:
    prefetch(index.members.customers, index.members.starts[row])


@helper
def write_nearest(
    best: Shortlist,
    sets: Sets,
    set_of_customer: Array,
    own: int,
    measure: int,
    n: int,
    k: int,
    used: int,
    out: Nearest,
) -> int:
    limit = used + k
    for at in range(rank(best)):
        place = best.order[at]
        customer, shared = best.ids[place], best.notes[place]
        if customer != own and used < limit:
            m = sets.sizes[set_of_customer[customer]]
            out.customers[used], out.shared[used] = customer, shared
            out.similarity[used] = similarity(measure, shared, n, m)
            used += 1
    return used


@helper
def offer_members(
    best: Shortlist, members: Members, row: int, wanted: int, score: float, shared: int
) -> None:
    start, stop = members.starts[row], members.starts[row + 1]
    for place in range(start, stop if stop < start + wanted else start + wanted):
        offer(best, members.customers[np.uint64(place)], score, shared)


@helper
def _split_by_weight(
    index: Index, weights: Weights | None, head: Word
) -> tuple[Word, float, float]:
    """The heavy items of a head, and the greatest weight among them and among the light ones."""
    if weights is None:
        return head, 1.0, 0.0
    heavy, heaviest = np.uint64(0), 0
    while head:
        position = lowest_bit(signed(head))
        weight = weights.items[index.first_head + position]
        if not heavy:
            heaviest = weight
        elif 3 * weight < 2 * heaviest:
            return heavy, float(heaviest), float(weight)
        heavy |= bit(position)
        head &= head - np.uint64(1)
    return heavy, float(heaviest), 0.0
