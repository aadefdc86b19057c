"""All the sets of an index that reach a threshold with a probe."""

from typing import NamedTuple

import numpy as np

from cobuy.kernels.arrays import SIEVE_WIDTH, Array, Index, Sets, signed
from cobuy.kernels.bits import lowest_bit, popcount
from cobuy.kernels.jit import kernel
from cobuy.kernels.measures import SLACK, Bar, largest_partner, reaches, smallest_partner
from cobuy.kernels.walking import (
    Bound,
    MatchScratch,
    count_entries,
    counted,
    first_at_least,
    mark_tail,
    marked,
    open_tally,
    settle,
    sieve,
)

_RULED_OUT = -1e12


class Matches(NamedTuple):
    """Probe i matches sets[starts[i]:starts[i + 1]]."""

    starts: Array  # int64
    sets: Array  # uint32
    shared: Array  # uint32


@kernel
def match_sets(
    index: Index,
    probes: Sets,
    rows: Array,
    first_sets: Array,
    bar: Bar,
    scratch: MatchScratch,
    matches: Matches,
) -> int:
    """Match each probe of `rows` with the sets from its `first_sets` on.

    Stops when `matches` might not hold another probe's, and returns how many probes are done.
    """
    sets, lists, tally = index.sets, index.lists, scratch.tally
    measure, level = bar.measure, SLACK * bar.numerator / bar.denominator
    counting = len(lists.rests) == 0
    used = 0
    matches.starts[0] = 0
    for probe in range(len(rows)):
        if used + len(sets.sizes) >= len(matches.sets):
            return probe
        row, first_set = rows[probe], signed(first_sets[probe])
        items = probes.items[probes.starts[row] : probes.starts[row + 1]]
        n, head = probes.sizes[row], probes.heads[row]
        tail_length = len(items) - popcount(head)
        smallest = smallest_partner(measure, level, n)
        floor = open_tally(tally, n)

        if counting:
            largest = largest_partner(measure, level, n, len(items))
            repeats = 0
            for at in range(tail_length):
                start, stop = lists.starts[items[at]], lists.starts[items[at] + 1]
                if stop - start > SIEVE_WIDTH:
                    start = first_at_least(lists.sizes, start, stop, smallest)
                    stop = first_at_least(lists.sizes, start, stop, largest)
                repeats = count_entries(tally, floor, lists.sets, start, stop, 1, repeats)
            for at in range(repeats):
                other = tally.repeats[at]
                shared = counted(tally, floor, other) + popcount(head & sets.heads[other])
                matches.sets[used], matches.shared[used] = other, shared
                used += reaches(bar, shared, n, sets.sizes[other]) & (other >= first_set)
        else:
            mark_tail(items[:tail_length], scratch)

        # What is left is found in the list of the rarest item that it shares with the probe.
        later_head = head
        for at in range(len(items)):
            item, most = items[at], len(items) - at
            if not reaches(bar, most, n, most):
                break
            in_tail = at < tail_length
            rest, others = np.uint64(0), lists.heads
            if not in_tail:
                bound = Bound(0.0, later_head, 1.0, head ^ later_head, _RULED_OUT)
                later_head &= later_head - np.uint64(1)
            elif counting:
                bound = Bound(1.0, head, 1.0, rest, 0.0)
                most = 1 + popcount(head)
            else:
                rest, others = scratch.rests[at], lists.rests
                hidden_by_collisions = tail_length - at - 1 - popcount(rest)
                bound = Bound(1.0 + hidden_by_collisions, head, 1.0, rest, 1.0)

            largest = largest_partner(measure, level, n, most)
            start, stop = lists.starts[item], lists.starts[item + 1]
            if stop - start > 4 * SIEVE_WIDTH:
                start = first_at_least(lists.sizes, start, stop, smallest)
            while start < stop and lists.sizes[start] <= largest:
                passed = sieve(lists, others, start, stop, bound, measure, level, n, first_set, 0.0)
                while passed:
                    entry = np.uint64(start + lowest_bit(passed))
                    passed &= passed - 1
                    other = lists.sets[entry]
                    fresh = settle(tally, floor, other)
                    shared = popcount(head & lists.heads[entry]) + signed(in_tail)
                    if fresh and rest & others[entry]:
                        shared += marked(sets, other, scratch.in_probe, None) - 1
                    place = np.uint64(used)
                    matches.sets[place], matches.shared[place] = other, shared
                    used += fresh & reaches(bar, shared, n, sets.sizes[other])
                start += SIEVE_WIDTH

        for at in range(tail_length):
            scratch.in_probe[items[at]] = 0
        matches.starts[probe + 1] = used
    return len(rows)
