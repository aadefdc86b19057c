"""The two rules of each Hamming join: the keys that a string is sent to, and a pair's owner.

A string is the ascending positions of its ones, with position 0 on the left. A key that stands
for a string is the xor of a random word for each of its ones, so flipping a bit is one xor.
"""

from typing import NamedTuple

import numpy as np

from cobuy.kernels.arrays import Array, Word, signed
from cobuy.kernels.hashing import scramble
from cobuy.kernels.jit import helper
from cobuy.kernels.walking import first_at_least

NAIVE, BALL1, BALL2, SPLITTING, HAMMING_CODE, ANCHOR_POINTS, PREFIX = range(7)
# The last two bits of a key say whom a string meets in the reducer.
MEETS_ALL, MEETS_GUESTS, GUEST = np.arange(3, dtype=np.uint64)
ROLE = np.uint64(3)


class Plan(NamedTuple):
    rule: int
    bits: int
    distance: int
    groups: int  # of the naive rule
    words: Array  # uint64, by position
    segments: Array  # uint32, by position
    checks: Array  # int64, by position: a string is a codeword if the xor of its checks is zero
    codes: Array  # int64, (first position, shift, mask) of each Hamming code in the checks


@helper
def _named(number: int) -> Word:
    return scramble(np.uint64(number + 1) * np.uint64(0xD1342543DE82EF95))


@helper
def _put(key: Word, role: Word, keys: Array, used: int) -> int:
    if used < len(keys):
        keys[used] = (key & ~ROLE) | role
    return used + 1


@helper
def _summed(ones: Array, plan: Plan) -> tuple[Word, int]:
    """The string's key and its syndrome."""
    key, syndrome = np.uint64(0), 0
    for at in range(len(ones)):
        key, syndrome = key ^ plan.words[ones[at]], syndrome ^ plan.checks[ones[at]]
    return key, syndrome


@helper
def _decoded(key: Word, syndrome: int, plan: Plan) -> Word:
    """The codeword that is one flip or none away in each code."""
    for code in range(len(plan.codes)):
        wrong = (syndrome >> plan.codes[code, 1]) & plan.codes[code, 2]
        if wrong:
            key ^= plan.words[plan.codes[code, 0] + wrong - 1]
    return key


@helper
def _ball(
    key: Word,
    syndrome: int,
    first: int,
    radius: int,
    role: Word,
    plan: Plan,
    flips: Array,
    keys: Array,
    used: int,
) -> int:
    """Each codeword within `radius` flips at positions from `first` on. Without checks, all are."""
    depth, position = 0, first
    if not syndrome:
        used = _put(key, role, keys, used)
    while depth or (position < plan.bits and radius):
        forward = position < plan.bits and depth < radius
        if forward:
            flips[depth] = position
        depth += 1 if forward else -1
        position = flips[depth - forward]
        key, syndrome = key ^ plan.words[position], syndrome ^ plan.checks[position]
        if forward and not syndrome:
            used = _put(key, role, keys, used)
        position += 1
    return used


@helper
def _segment_keys(ones: Array, plan: Plan, keys: Array) -> None:
    for segment in range(plan.distance + 1):
        keys[segment] = _named(segment)
    for at in range(len(ones)):
        keys[plan.segments[ones[at]]] ^= plan.words[ones[at]]


@helper
def send(
    ones: Array, group: int, plan: Plan, flips: Array, spare: Array, keys: Array, used: int
) -> int:
    """Write the string's keys from keys[used] on, as far as they fit. Returns where they end."""
    rule, d = plan.rule, plan.distance
    if rule == NAIVE:
        for other in range(plan.groups):
            role = MEETS_ALL if other == group else MEETS_GUESTS if group < other else GUEST
            used = _put(
                _named(min(group, other) * plan.groups + max(group, other)), role, keys, used
            )
        return used
    if rule == SPLITTING:
        _segment_keys(ones, plan, spare)
        for segment in range(d + 1):
            used = _put(spare[segment], MEETS_ALL, keys, used)
        return used
    if rule == PREFIX:
        for at in range(min(len(ones), d + 1)):
            used = _put(plan.words[ones[at]], MEETS_ALL, keys, used)
        return _put(_named(0), MEETS_ALL, keys, used) if len(ones) <= d else used

    key, syndrome = _summed(ones, plan)
    if rule == BALL1:
        # A string is smaller if the leftmost flip turns a one off.
        used = _put(key, MEETS_ALL, keys, used)
        for at in range(len(ones) if d else 0):
            used = _ball(
                key ^ plan.words[ones[at]],
                0,
                signed(ones[at]) + 1,
                d - 1,
                GUEST,
                plan,
                flips,
                keys,
                used,
            )
        return used
    if rule == HAMMING_CODE:
        used = _put(_decoded(key, syndrome, plan), MEETS_ALL, keys, used)
        for at in range(len(ones) if syndrome else 0):
            # Turning off either of two ones can lead to the same codeword.
            rest = syndrome ^ plan.checks[ones[at]]
            twin = first_at_least(ones, 0, at, rest - 1)
            if rest and not (twin < at and ones[twin] == rest - 1):
                used = _put(_decoded(key ^ plan.words[ones[at]], rest, plan), MEETS_ALL, keys, used)
        return used
    radius = (d + 1) // 2 if rule == BALL2 else 2 * d
    return _ball(key, syndrome, 0, radius, MEETS_ALL, plan, flips, keys, used)


@helper
def _smallest_between(a: Array, b: Array, apart: int, plan: Plan) -> Word:
    """From the left, write 0 wherever both strings can still be kept within half the distance."""
    left_a = left_b = (plan.distance + 1) // 2
    key, i, j = np.uint64(0), 0, 0
    while i < len(a) or j < len(b):
        x, y = signed(a[i]) if i < len(a) else plan.bits, signed(b[j]) if j < len(b) else plan.bits
        in_a, in_b = signed(x <= y), signed(y <= x)
        i, j, apart = i + in_a, j + in_b, apart - (in_a ^ in_b)
        if left_a >= in_a and left_b >= in_b and left_a + left_b - in_a - in_b >= apart:
            left_a, left_b = left_a - in_a, left_b - in_b
        else:
            left_a, left_b, key = (
                left_a - (1 - in_a),
                left_b - (1 - in_b),
                key ^ plan.words[min(x, y)],
            )
    return key


@helper
def owner(
    a: Array, b: Array, groups: tuple[int, int], differences: Array, plan: Plan, spare: Array
) -> Word:
    """`differences` are the positions in which the strings differ, ascending."""
    rule = plan.rule
    if rule == NAIVE:
        return _named(min(groups) * plan.groups + max(groups))
    if rule == BALL2:
        return _smallest_between(a, b, len(differences), plan)
    if rule == PREFIX:
        at = 0
        for difference in range(len(differences)):
            at += at < len(a) and a[at] == differences[difference]
        return plan.words[a[at]] if at < len(a) else _named(0)
    if rule == SPLITTING:
        _segment_keys(a, plan, spare)
        for difference in range(len(differences)):
            spare[plan.segments[differences[difference]]] = 0
        at = 0
        while not spare[at]:
            at += 1
        return spare[at]
    smaller = a
    if len(differences):
        at = first_at_least(a, 0, len(a), differences[0])
        smaller = b if at < len(a) and a[at] == differences[0] else a
    key, syndrome = _summed(smaller, plan)
    return _decoded(key, syndrome, plan)
