"""Keeps the best few of many candidates: by score, and then by the smaller id.

Scores fall into narrow buckets. The *cut* is the highest bucket that, with those above it, holds
as many candidates as are wanted. Unlike a heap, this costs the same few steps for every candidate.
"""

from typing import NamedTuple

import numpy as np

from cobuy.kernels.arrays import Array, signed
from cobuy.kernels.jit import helper
from cobuy.kernels.sorting import SortScratch, sort_by_high_half, sort_scratch

_BUCKET_SHIFT = 17  # keeps a float32's exponent and six bits: 64 buckets to a doubling
_BUCKETS = 1 << (31 - _BUCKET_SHIFT)
_COUNT, _ABOVE, _CUT, _TOP, _WANTED = range(5)
_MANY = 64


class Shortlist(NamedTuple):
    ids: Array  # uint32
    scores: Array  # float64
    notes: Array  # int64: whatever the caller wants back
    histogram: Array  # uint32, zero between uses
    state: Array  # int64
    order: Array  # uint32: after `rank`, the places of the best, from the first
    sorting: SortScratch


def new_shortlist(ids: int) -> Shortlist:
    """Room for each of `ids` distinct ids to be offered once."""
    return Shortlist(
        np.empty(ids, np.uint32),
        np.empty(ids, np.float64),
        np.empty(ids, np.int64),
        np.zeros(_BUCKETS, np.uint32),
        np.zeros(5, np.int64),
        np.empty(ids, np.uint32),
        sort_scratch(ids),
    )


@helper
def _bits(score: float) -> int:
    return signed(np.float32(score).view(np.uint32))


@helper
def _bucket(score: float) -> int:
    return _bits(score) >> _BUCKET_SHIFT


@helper
def begin(best: Shortlist, wanted: int) -> None:
    best.state[_COUNT] = best.state[_ABOVE] = best.state[_TOP] = 0
    best.state[_CUT] = _BUCKETS - 1
    best.state[_WANTED] = wanted


@helper
def offer(best: Shortlist, candidate: int, score: float, note: int) -> None:
    state, bucket = best.state, _bucket(score)
    if bucket < state[_CUT]:
        if state[_ABOVE] >= state[_WANTED]:
            return
        state[_CUT] = bucket
    place = np.uint64(state[_COUNT])
    best.ids[place], best.scores[place], best.notes[place] = candidate, score, note
    best.histogram[np.uint64(bucket)] += 1
    state[_COUNT] += 1
    state[_ABOVE] += 1
    state[_TOP] = bucket if bucket > state[_TOP] else state[_TOP]


@helper
def raise_cut(best: Shortlist) -> float:
    """Return a score that any further candidate must reach, give or take float32 rounding."""
    above, cut, wanted = best.state[_ABOVE], best.state[_CUT], best.state[_WANTED]
    if above < wanted:
        return 0.0
    while above - best.histogram[np.uint64(cut)] >= wanted:
        above -= best.histogram[np.uint64(cut)]
        best.histogram[np.uint64(cut)] = 0
        cut += 1
    best.state[_ABOVE], best.state[_CUT] = above, cut
    return np.float64(np.uint32(cut << _BUCKET_SHIFT).view(np.float32))


@helper
def rank(best: Shortlist) -> int:
    """Put the places of the best into `order`, and return how many there are."""
    raise_cut(best)
    ids, scores, histogram, order = best.ids, best.scores, best.histogram, best.order
    cut, top, wanted = best.state[_CUT], best.state[_TOP], best.state[_WANTED]

    keys, count = best.sorting.keys, 0
    for place in range(best.state[_COUNT]):
        keys[np.uint64(count)] = (signed(ids[place]) << 32) | place
        count += _bucket(scores[place]) >= cut
    for bucket in range(cut, top + 1):
        histogram[np.uint64(bucket)] = 0
    # Sorting by id, and then into a bin or two for each, leaves the insertion little to do.
    if count > _MANY:
        keys = keys[sort_by_high_half(best.sorting, count) :]
    highest, span, shift = ((top + 1) << _BUCKET_SHIFT) - 1, (top + 1 - cut) << _BUCKET_SHIFT, 8
    while span >> shift > min(2 * count, _BUCKETS - 1):
        shift += 1
    bins, total = (span >> shift) + 1 if count else 0, 0
    for i in range(count):
        spot = np.uint32(keys[i])
        keys[i] = (highest - _bits(scores[spot])) >> shift << 32 | spot
        histogram[np.uint64(keys[i] >> 32)] += 1
    for at in range(bins):
        total, histogram[np.uint64(at)] = total + histogram[np.uint64(at)], total
    for i in range(count):
        order[histogram[np.uint64(keys[i] >> 32)]] = np.uint32(keys[i])
        histogram[np.uint64(keys[i] >> 32)] += 1
    for at in range(bins):
        histogram[np.uint64(at)] = 0

    for i in range(1, count):
        spot = order[i]
        score, candidate = scores[spot], ids[spot]
        hole = i if i < wanted else wanted
        while hole > 0:
            rival = order[np.uint64(hole - 1)]
            if (scores[rival] > score) | ((scores[rival] == score) & (ids[rival] < candidate)):
                break
            order[np.uint64(hole)] = rival
            hole -= 1
        order[np.uint64(hole)] = spot
    return count if count < wanted else int(wanted)


@helper
def reached_by(values: Array, wanted: int) -> float:
    """A number that so many of the float32 values reach, within a percent of the highest such."""
    bits, found = values.view(np.int32), 0
    for bit in range(30, 15, -1):
        trial, count = np.int32(found | 1 << bit), np.int32(0)
        for at in range(len(bits)):
            count = np.int32(count + np.int32(bits[at] >= trial))
        found = signed(trial) if count >= wanted else found
    return np.float64(np.int32(found).view(np.float32))
