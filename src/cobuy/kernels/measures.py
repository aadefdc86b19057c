"""The measures, as rules on the overlap `shared` of two sets of sizes n and m.

Each rises and falls with a ratio of whole numbers whose denominator is linear in m:

    Jaccard, Dice   shared / (n + m)
    cosine          shared² / (n·m)
    overlap         shared / 1

Searches compare that ratio. The measure's own value is worked out only for the output.
"""

import math
from typing import NamedTuple

from cobuy.kernels.bits import product_at_least
from cobuy.kernels.jit import helper

JACCARD, DICE, COSINE, OVERLAP = range(4)

# Filters work in floats and err by this much on the side of keeping a candidate.
SLACK = 1 - 1e-5


class Bar(NamedTuple):
    """The least ratio that a pair must reach."""

    measure: int
    numerator: int
    denominator: int

    @property
    def asks_for_equality(self) -> bool:
        whole = 1 if self.measure == COSINE else 2
        return self.measure != OVERLAP and self.denominator == whole * self.numerator


@helper
def numerator(measure: int, shared: float) -> float:
    return shared * shared if measure == COSINE else shared


@helper
def denominator_line(measure: int, n: int) -> tuple[int, int]:
    """The denominator as (base, slope): base + slope·m."""
    if measure == COSINE:
        return 0, n
    if measure == OVERLAP:
        return 1, 0
    return n, 1


@helper
def ratio(measure: int, shared: int, n: int, m: int) -> float:
    base, slope = denominator_line(measure, n)
    return numerator(measure, shared) / (base + slope * m)


@helper
def reaches(bar: Bar, shared: int, n: int, m: int) -> bool:
    base, slope = denominator_line(bar.measure, n)
    top = numerator(bar.measure, shared)
    return bool(product_at_least(top, bar.denominator, bar.numerator, base + slope * m))


@helper
def smallest_partner(measure: int, level: float, n: int) -> float:
    """No smaller set reaches the ratio `level`, even as a subset."""
    base, slope = denominator_line(measure, n)
    return level * slope if measure == COSINE else level * base / (1 - level * slope)


@helper
def largest_partner(measure: int, level: float, n: int, shared: int) -> float:
    """No larger set reaches the ratio `level` with an overlap of `shared`."""
    base, slope = denominator_line(measure, n)
    room = numerator(measure, shared) - level * base
    if room < 0:
        return -1.0
    return room / (level * slope) if level * slope > 0 else math.inf


@helper
def similarity(measure: int, shared: int, n: int, m: int) -> float:
    if measure == JACCARD:
        return shared / (n + m - shared)
    if measure == DICE:
        return 2 * shared / (n + m)
    if measure == OVERLAP:
        return float(shared)
    # Equal cosines must be equal floats, and a rational one such as 0.55 must not come out below.
    root = math.sqrt(n * m)
    return shared / root if root == int(root) else math.sqrt(shared * shared / (n * m))
