"""What each algorithm needs to know of the positions."""

from itertools import pairwise

import numpy as np

from cobuy.kernels import fuzzy_rules as rules
from cobuy.kernels.fuzzy_rules import Plan

ALGORITHMS = {
    "splitting": rules.SPLITTING,
    "prefix": rules.PREFIX,
    "naive": rules.NAIVE,
    "hamming-code": rules.HAMMING_CODE,
    "ball1": rules.BALL1,
    "ball2": rules.BALL2,
    "anchor-points": rules.ANCHOR_POINTS,
}
NAIVE_GROUPS = 8


def code_sizes(rule: int, bits: int, distance: int) -> list[tuple[int, int]]:
    """(first position, check bits) of each Hamming code.

    Anchors are the strings that hold a codeword at the start of each of d stretches. Every string
    is then within d of an anchor.
    """
    if rule == rules.HAMMING_CODE:
        return [(0, bits.bit_length())]
    if rule != rules.ANCHOR_POINTS:
        return []
    cuts = [bits * at // distance for at in range(distance + 1)] if distance else []
    return [(first, (stop - first + 1).bit_length() - 1) for first, stop in pairwise(cuts)]


def make_plan(rule: int, bits: int, distance: int) -> Plan:
    room = 1 << bits.bit_length()  # Hamming Code pads the string with zeros
    checks, codes, shift = np.zeros(room, np.int64), [], 0
    for first, size in code_sizes(rule, bits, distance):
        mask = (1 << size) - 1
        checks[first : first + mask] = np.arange(1, mask + 1) << shift
        codes.append((first, shift, mask))
        shift += size
    words = np.random.PCG64(0).random_raw(room)
    # Positions are in order of frequency, so dealing them out gives each segment its share of ones.
    segments = (np.arange(room) % (distance + 1)).astype(np.uint32)
    return Plan(
        rule,
        bits,
        distance,
        NAIVE_GROUPS,
        words,
        segments,
        checks,
        np.array(codes, np.int64).reshape(-1, 3),
    )
