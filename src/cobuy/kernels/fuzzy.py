"""The mapper and the reducer of every Hamming join."""

from typing import NamedTuple

import numpy as np

from cobuy.kernels.arrays import Array, signed
from cobuy.kernels.bits import lowest_bit, popcount
from cobuy.kernels.fuzzy_rules import GUEST, MEETS_ALL, ROLE, Plan, owner, send
from cobuy.kernels.indexing import bit
from cobuy.kernels.jit import helper, kernel


class Strings(NamedTuple):
    starts: Array  # int64
    ones: Array  # uint32
    groups: Array  # uint32, for the naive rule


class Entries(NamedTuple):
    """What the mappers sent. The reducer takes them in order of key."""

    keys: Array  # uint64
    strings: Array  # uint32
    folds: Array  # uint64: the string's words xored into one, which can only lower a distance


class FuzzyScratch(NamedTuple):
    positions: Array  # int64, twice the distance and two
    words: Array  # uint64, likewise


@kernel
def map_strings(
    strings: Strings, start: int, stop: int, plan: Plan, scratch: FuzzyScratch, out: Entries
) -> int:
    """Returns how many entries there are, even if they do not all fit."""
    used = 0
    for row in range(start, stop):
        ones, first, fold = (
            strings.ones[strings.starts[row] : strings.starts[row + 1]],
            used,
            np.uint64(0),
        )
        used = send(
            ones,
            signed(strings.groups[row]),
            plan,
            scratch.positions,
            scratch.words,
            out.keys,
            used,
        )
        for at in range(len(ones)):
            fold ^= bit(ones[at])
        for at in range(first, min(used, len(out.keys))):
            out.strings[at], out.folds[at] = row, fold
    return used


@kernel
def deal_entries(entries: Entries, shift: int, next_place: Array, out: Entries) -> None:
    for at in range(len(entries.keys)):
        part = entries.keys[at] >> np.uint64(shift)
        place = np.uint64(next_place[part])
        out.keys[place], out.strings[place] = entries.keys[at], entries.strings[at]
        out.folds[place] = entries.folds[at]
        next_place[part] += 1


@helper
def _differences(a: Array, b: Array, most: int, out: Array) -> int:
    """How many positions differ, or some number above `most`."""
    i = j = count = 0
    while (i < len(a) or j < len(b)) and count <= most:
        x, y = signed(a[i]) if i < len(a) else 1 << 40, signed(b[j]) if j < len(b) else 1 << 40
        out[np.uint64(count)] = min(x, y)
        i, j, count = i + (x <= y), j + (y <= x), count + (x != y)
    return count


@kernel
def reduce_entries(
    strings: Strings,
    entries: Entries,
    start: int,
    stop: int,
    plan: Plan,
    scratch: FuzzyScratch,
    out: Array,
) -> tuple[int, int, int]:
    """Compare each entry with the later ones that it meets, and keep the pairs that its key owns.

    `out` gets (string, string, distance). Returns where it stopped, the pairs, and the comparisons.
    """
    keys, folds, d = entries.keys, entries.folds, plan.distance
    used = compared = guests = end = 0
    for entry in range(start, stop):
        key = keys[entry] & ~ROLE
        if entry >= end:
            guests = end = entry
            while end < len(keys) and keys[end] & ~ROLE == key:
                guests += keys[end] & ROLE != GUEST
                end += 1
        if entry >= guests:
            continue
        first = entry + 1 if keys[entry] & ROLE == MEETS_ALL else guests
        if used + end - first > out.shape[1]:
            return entry, used, compared
        compared += end - first
        row, fold = entries.strings[entry], folds[entry]
        a = strings.ones[strings.starts[row] : strings.starts[row + 1]]
        for block in range(first, end, 64):
            close = np.uint64(0)
            for lane in range(min(64, end - block)):
                close |= np.uint64(
                    popcount(fold ^ folds[np.uint64(block + lane)]) <= d
                ) << np.uint64(lane)
            while close:
                other = entries.strings[np.uint64(block + lowest_bit(signed(close)))]
                close &= close - np.uint64(1)
                b = strings.ones[strings.starts[other] : strings.starts[other + 1]]
                apart = _differences(a, b, d, scratch.positions)
                if apart <= d:
                    groups = (signed(strings.groups[row]), signed(strings.groups[other]))
                    home = owner(a, b, groups, scratch.positions[:apart], plan, scratch.words)
                    out[0, used], out[1, used], out[2, used] = row, other, apart
                    used += home & ~ROLE == key
    return stop, used, compared


@kernel
def list_ones(words: Array, starts: Array, ones: Array) -> None:
    """From rows of bits, with the first in the lowest place of the first word."""
    for row in range(len(words)):
        used = starts[row]
        for at in range(words.shape[1]):
            word = signed(words[row, at])
            while word:
                ones[np.uint64(used)] = 64 * at + lowest_bit(word)
                used, word = used + 1, word & (word - 1)
