"""Searches that work out a probe's overlap with every set. On dense sets, that beats pruning."""

from typing import Any, NamedTuple

import numpy as np

from cobuy.kernels.arrays import SIEVE_WIDTH, Array, Members, Sets, Weights, signed
from cobuy.kernels.bits import larger, lowest_bit, popcount
from cobuy.kernels.jit import helper, kernel
from cobuy.kernels.measures import (
    COSINE,
    SLACK,
    Bar,
    denominator_line,
    ratio,
    reaches,
)
from cobuy.kernels.nearest import Nearest, offer_members, write_nearest
from cobuy.kernels.shortlist import Shortlist, begin, raise_cut, reached_by
from cobuy.kernels.threshold import Matches
from cobuy.kernels.walking import first_at_least, item_weight

WORD_ITEMS, TILE = 32, 4096


class Board(NamedTuple):
    """Common items as bits, and lists for the rare ones. Sets are padded to whole blocks."""

    words: Array  # uint32, words x sets: item i is bit i - first_common of a set's column
    first_common: int
    starts: Array  # int64, by rare item
    holders: Array  # uint32: its sets, ascending
    sizes: Array  # float32, by set


class SweepScratch(NamedTuple):
    overlaps: Array  # by set, and zero between probes: uint16, or float64 for more
    words: Array  # uint32: the probe's
    maxima: Array  # float32, a tile


@kernel
def fill_board(sets: Sets, rows: Array, next_place: Array, board: Board) -> None:
    for i in range(len(rows)):
        row = rows[i]
        for at in range(sets.starts[row], sets.starts[row + 1]):
            item = sets.items[np.uint64(at)]
            if item < board.first_common:
                board.holders[np.uint64(next_place[item])] = row
                next_place[item] += 1
            else:
                place = np.uint64(item - board.first_common)
                board.words[place >> np.uint64(5), row] |= np.uint32(1 << (place & np.uint64(31)))


@helper
def _begin_probe(
    board: Board, weights: Weights | None, items: Array, first: int, scratch: SweepScratch
) -> None:
    """Count the rare items over the sets from `first` on, and turn the common ones into words."""
    for word in range(len(scratch.words)):
        scratch.words[word] = 0
    for at in range(len(items)):
        item = items[at]
        if item < board.first_common:
            start, stop = board.starts[item], board.starts[item + 1]
            if first:  # what lies before it would never be cleared
                start = first_at_least(board.holders, start, stop, first)
            weight = item_weight(weights, item)
            for entry in range(start, stop):
                scratch.overlaps[board.holders[np.uint64(entry)]] += weight
        else:
            place = item - board.first_common
            scratch.words[np.uint64(place >> 5)] |= np.uint32(1 << (place & 31))


@helper
def _take_bit(word: int, weights: Array, first: int) -> tuple[Any, float, int]:
    """The lowest bit as a mask, its weight, and the word without it."""
    weight = float(weights[first + lowest_bit(word)]) if word else 0.0
    return np.uint64(word & -word), weight, word & word - 1


@helper
def _add_word(
    overlaps: Array, theirs: Array, own: int, weights: Weights | None, first: int
) -> None:
    if weights is None:
        for at in range(len(overlaps)):
            overlaps[at] += popcount(np.uint32(theirs[at] & own))
        return
    left = signed(own)
    while left:  # four items to a pass
        a, weight_a, left = _take_bit(left, weights.items, first)
        b, weight_b, left = _take_bit(left, weights.items, first)
        c, weight_c, left = _take_bit(left, weights.items, first)
        d, weight_d, left = _take_bit(left, weights.items, first)
        for at in range(len(overlaps)):
            word = np.uint64(theirs[at])
            ab = (weight_a if word & a else 0.0) + (weight_b if word & b else 0.0)
            overlaps[at] += ab + ((weight_c if word & c else 0.0) + (weight_d if word & d else 0.0))


@helper
def _add_common(board: Board, weights: Weights | None, start: int, scratch: SweepScratch) -> int:
    """Over one tile of sets, which stays in the cache. Returns where it ends."""
    overlaps = scratch.overlaps[start : start + TILE]
    for word in range(len(scratch.words)):
        if scratch.words[word]:
            first = board.first_common + WORD_ITEMS * word
            _add_word(overlaps, board.words[word][start:], scratch.words[word], weights, first)
    return start + len(overlaps)


@helper
def _line(measure: int, level: float, n: int) -> tuple[Any, Any, Any]:
    """`level` times the denominator, as base and slope, and whether the numerator is squared."""
    base, slope = denominator_line(measure, n)
    return np.float32(level * base), np.float32(level * slope), np.float32(measure == COSINE)


@helper
def _sides(overlap: int, size: Any, line: tuple[Any, Any, Any]) -> tuple[Any, Any]:
    shared = np.float32(overlap)
    return shared * (shared * line[2] + (np.float32(1) - line[2])), line[0] + line[1] * size


@helper
def _passing(overlaps: Array, sizes: Array, start: int, line: tuple[Any, Any, Any]) -> int:
    """A bit for each set of the block at `start` that shares something, and may reach the line."""
    passed = np.uint32(0)
    for lane in range(SIEVE_WIDTH):
        at = np.uint64(start + lane)
        top, bottom = _sides(overlaps[at], sizes[at], line)
        passed = np.uint32(passed | np.uint32(top > bottom) << np.uint32(lane))
    return signed(passed)


@helper
def _raise_maxima(overlaps: Array, sizes: Array, line: tuple[Any, Any, Any], maxima: Array) -> None:
    for at in range(len(overlaps)):
        top, bottom = _sides(overlaps[at], sizes[at], line)
        maxima[at] = larger(maxima[at], top / bottom)


@helper
def _clear(overlaps: Array) -> None:
    for at in range(len(overlaps)):
        overlaps[np.uint64(at)] = 0


@kernel
def sweep_matches(
    board: Board,
    sets: Sets,
    probes: Sets,
    rows: Array,
    first_sets: Array,
    bar: Bar,
    scratch: SweepScratch,
    matches: Matches,
) -> int:
    """As `match_sets`."""
    level, overlaps = SLACK * bar.numerator / bar.denominator, scratch.overlaps
    used = matches.starts[0] = 0
    for probe in range(len(rows)):
        if used + len(sets.sizes) >= len(matches.sets):
            return probe
        row, first = rows[probe], signed(first_sets[probe])
        n, start = probes.sizes[row], first - first % SIEVE_WIDTH
        line = _line(bar.measure, level, n)
        _begin_probe(
            board, None, probes.items[probes.starts[row] : probes.starts[row + 1]], start, scratch
        )
        while start < len(overlaps):
            stop = _add_common(board, None, start, scratch)
            for block in range(start, stop, SIEVE_WIDTH):
                passed = _passing(overlaps, board.sizes, block, line)
                while passed:
                    other = block + lowest_bit(passed)
                    passed &= passed - 1
                    place, shared = np.uint64(used), signed(overlaps[np.uint64(other)])
                    matches.sets[place], matches.shared[place] = other, shared
                    used += (other >= first) & reaches(bar, shared, n, sets.sizes[np.uint64(other)])
            _clear(overlaps[start:stop])
            start = stop
        matches.starts[probe + 1] = used
    return len(rows)


@kernel
def sweep_nearest(
    board: Board,
    sets: Sets,
    members: Members,
    set_of_customer: Array,
    weights: Weights | None,
    probes: Sets,
    rows: Array,
    selves: Array,
    measure: int,
    k: int,
    scratch: SweepScratch,
    best: Shortlist,
    out: Nearest,
) -> None:
    """As `find_nearest`."""
    overlaps, sizes, groups = scratch.overlaps, board.sizes, 128
    while groups < 3 * k and groups < TILE:
        groups *= 2
    maxima = scratch.maxima[:groups]
    used = out.starts[0] = 0
    for probe in range(len(rows)):
        row, start = rows[probe], 0
        items, n = probes.items[probes.starts[row] : probes.starts[row + 1]], probes.sizes[row]
        _begin_probe(board, weights, items, 0, scratch)
        # The best of each of a few groups give a level that hardly more than k sets reach.
        _clear(maxima)
        while start < len(overlaps):
            stop, line = _add_common(board, weights, start, scratch), _line(measure, 1.0, n)
            for at in range(start, stop, groups):
                _raise_maxima(overlaps[at : at + groups], sizes[at:], line, maxima)
            start = stop
        level = SLACK * reached_by(maxima, k + 1)
        line = _line(measure, level, n)

        begin(best, k + 1)
        for block in range(0, len(overlaps), SIEVE_WIDTH):
            passed = _passing(overlaps, sizes, block, line)
            while passed:
                other = block + lowest_bit(passed)
                passed &= passed - 1
                shared = signed(overlaps[np.uint64(other)])
                score = ratio(measure, shared, n, sets.sizes[np.uint64(other)])
                offer_members(best, members, other, k + 1, score, shared)
                if SLACK * raise_cut(best) > level:
                    level = SLACK * raise_cut(best)
                    line = _line(measure, level, n)
        _clear(overlaps)
        used = write_nearest(best, sets, set_of_customer, selves[probe], measure, n, k, used, out)
        out.starts[probe + 1] = used
