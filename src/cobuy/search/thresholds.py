"""Measures and thresholds as users give them."""

import re
from decimal import Decimal
from fractions import Fraction
from numbers import Real

from cobuy.errors import CobuyError
from cobuy.kernels.measures import COSINE, DICE, JACCARD, OVERLAP, Bar

type Threshold = float | str | Fraction | Decimal

_MEASURES = {"jaccard": JACCARD, "cosine": COSINE, "dice": DICE, "overlap": OVERLAP}
_NUMBER = re.compile(r"(\d{1,40}/\d{1,40}|[-+]?\d{0,40}\.?\d{1,40}(e-?\d{1,3})?) ?(%?)", re.ASCII)
# No ratio of two sets has a larger denominator, so a bar rounded up to it lets the same pairs by.
_LARGEST_DENOMINATOR = 1 << 62


def measure_code(measure: str) -> int:
    if (name := str(measure).lower()) not in _MEASURES:
        raise CobuyError(f"Unknown measure {measure!r}. Choose from {', '.join(_MEASURES)}.")
    return _MEASURES[name]


def exact_threshold(threshold: Threshold | None, measure: int) -> Fraction:
    if threshold is None and measure == OVERLAP:
        raise CobuyError("Overlap needs a threshold: the least number of shared products.")
    value = Fraction(1, 2) if threshold is None else _as_fraction(threshold)
    if measure == OVERLAP:
        if value is None or value < 1 or value.denominator != 1 or "%" in str(threshold):
            raise CobuyError(
                "The threshold for overlap is a number of shared products: a whole number from 1, "
                f"not {threshold}."
            )
    elif value is None or not 0 < value <= 1:
        raise CobuyError(
            f"The threshold must be above 0 and at most 1, such as 0.5 or 50%, not {threshold}."
        )
    return value


def bar_for(threshold: Threshold | None, measure: str) -> Bar:
    code = measure_code(measure)
    t = exact_threshold(threshold, code)
    ratios = {JACCARD: t / (1 + t), DICE: t / 2, COSINE: t * t, OVERLAP: min(t, Fraction(1 << 32))}
    ratio = _round_up(ratios[code])
    return Bar(code, ratio.numerator, ratio.denominator)


def _as_fraction(threshold: object) -> Fraction | None:
    if not (written := _NUMBER.fullmatch(str(threshold).strip().lower())):
        return None
    try:
        value = Fraction(written[1]) / (100 if written[3] else 1)
    except ZeroDivisionError:
        return None
    if isinstance(threshold, Real) and not isinstance(threshold, Fraction):
        # The float 2/3 means two thirds, although its digits lie a little off.
        simple = value.limit_denominator(10**6)
        return simple if float(simple) == threshold else value
    return value


def _round_up(value: Fraction) -> Fraction:
    """The least fraction at or above `value` whose denominator fits a kernel."""
    near = value.limit_denominator(_LARGEST_DENOMINATOR)
    if near >= value:
        return near
    # Its successor in the Farey sequence.
    p, q = near.numerator, near.denominator
    denominator = -pow(p, -1, q) % q
    denominator += (_LARGEST_DENOMINATOR - denominator) // q * q
    return Fraction((p * denominator + 1) // q, denominator)
