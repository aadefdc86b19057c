"""What an algorithm will cost, worked out before it runs, and the choice between them."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from cobuy.errors import CobuyError, TooLargeError
from cobuy.fuzzy.plans import ALGORITHMS, NAIVE_GROUPS, code_sizes, make_plan
from cobuy.fuzzy.runner import Counts, as_strings, mapped, reducer_sizes, shuffled
from cobuy.kernels import fuzzy_rules as rules
from cobuy.purchases import Purchases

SAMPLE = 4000
_SAMPLE_WORK, _MOST_WORK_A_STRING = 1e6, 1e6
_MOST_SECONDS = 3 * 3600
# Nanoseconds to try a key, to send one and to compare two strings.
_TRY_COST, _SEND_COST, _COMPARE_COST = 3, 50, 0.4


@dataclass(frozen=True)
class Costs:
    algorithm: str
    work: float  # M: the keys that the mappers try
    sent: float  # C
    compared: float = math.nan  # R
    reducers: float = math.nan  # K
    largest: float = math.nan

    @property
    def seconds(self) -> float:
        """On one core."""
        compared = 0 if math.isnan(self.compared) else self.compared
        return (self.work * _TRY_COST + self.sent * _SEND_COST + compared * _COMPARE_COST) / 1e9

    def figures(self) -> dict[str, float]:
        return {
            "M": self.work,
            "C": self.sent,
            "R": self.compared,
            "K": self.reducers,
            "largest reducer": self.largest,
        }

    def __str__(self) -> str:
        known = {name: value for name, value in self.figures().items() if not math.isnan(value)}
        return ", ".join(
            f"{name} {value:{',.0f' if value < 1e15 else '.2g'}}" for name, value in known.items()
        )

    def counted(self, counts: Counts) -> Costs:
        """Only Anchor Points tries keys that it does not send: equally many for each string."""
        work = self.work if self.algorithm == "anchor-points" else counts.sent
        return Costs(
            self.algorithm, work, counts.sent, counts.compared, counts.reducers, counts.largest
        )

    def beside(self, counted: Costs) -> pl.DataFrame:
        both = {"predicted": self.figures().values(), "counted": counted.figures().values()}
        numbers = {name: [round(value) for value in values] for name, values in both.items()}
        return pl.DataFrame({"algorithm": self.algorithm, "cost": list(self.figures()), **numbers})


def ball(bits: int, radius: int) -> float:
    """B(radius), or 1e280 for any more."""
    total = term = 1
    for size in range(1, min(radius, bits) + 1):
        term = term * (bits - size + 1) // size
        if (total := total + term) > 1e280:
            return 1e280
    return float(total)


def _by_formula(name: str, sample: Purchases, count: int, bits: int, d: int) -> Costs:
    rule, sizes = ALGORITHMS[name], np.diff(sample.starts) if count else np.zeros(1)
    copies: float
    if rule == rules.ANCHOR_POINTS:
        tried = count * ball(bits, 2 * d)
        return Costs(name, tried, tried * 0.5 ** sum(size for _, size in code_sizes(rule, bits, d)))
    if rule == rules.BALL1:
        positions, ones = np.unique(sample.bought[:: len(sample) // 2000 + 1], return_counts=True)
        balls = np.array([ball(bits - 1 - position, d - 1) for position in positions.tolist()])
        copies = 1 + (sizes.mean() * np.average(balls, weights=ones) if d and len(ones) else 0)
    elif rule == rules.PREFIX:
        copies = np.minimum(sizes + 1, d + 1).mean()
    elif rule == rules.HAMMING_CODE:
        copies = 1 + sizes.mean()
    else:
        copies = {rules.NAIVE: NAIVE_GROUPS, rules.SPLITTING: d + 1}.get(rule) or ball(
            bits, (d + 1) // 2
        )
    return Costs(name, count * copies, count * copies)


def _by_sample(formula: Costs, sample: Purchases, count: int, bits: int, d: int) -> Costs:
    """Send a sample to its keys, and scale up how they collide."""
    rule = ALGORITHMS[formula.algorithm]
    taken = min(len(sample.customers), max(int(_SAMPLE_WORK * count / max(formula.work, 1)), 2))
    if taken < 2:
        return Costs(formula.algorithm, formula.work, formula.sent, 0, formula.sent, count)
    plan, scale = make_plan(rule, bits, d), count / taken
    strings = as_strings(sample.of_customers(np.arange(taken)), plan)
    entries = shuffled(mapped(strings, plan, formula.sent / count, 1), 1)
    sizes = reducer_sizes(entries)
    hosts, guests = (
        np.add.reduceat((entries.keys & rules.ROLE) == role, np.cumsum(sizes) - sizes)
        for role in (rules.MEETS_ALL, rules.GUEST)
    )
    met = (hosts * (hosts - 1) / 2 + (sizes - guests) * guests).sum()
    compared = met * scale * (count - 1) / (taken - 1)
    sent = len(entries.keys) * scale if rule in (rules.HAMMING_CODE, rules.BALL1) else formula.sent

    # Keys that came once or twice tell how many were not seen (Chao and Lin, 2012).
    once, twice = (int((sizes == times).sum()) for times in (1, 2))
    unseen = once * once / (2 * twice + 1e-9)
    reducers = len(sizes) + unseen * -math.expm1(-(scale - 1) * once / (unseen + 1e-9))
    mean = sent / reducers
    largest = sizes.max() * scale if sizes.max() > 6 or scale == 1 else mean + 4 * math.sqrt(mean)
    work = formula.work if rule == rules.ANCHOR_POINTS else sent
    return Costs(formula.algorithm, work, sent, compared, reducers, largest)


def choose(
    algorithm: str, sample: Purchases, count: int, bits: int, d: int, most_sent: float
) -> Costs:
    """The costs of the algorithm asked for, or of the cheapest. `sample` is in random order."""

    def is_feasible(costs: Costs) -> bool:
        light = costs.work <= _MOST_WORK_A_STRING * count
        return light and costs.sent <= most_sent and costs.seconds <= _MOST_SECONDS

    def predict(name: str, limit: float = math.inf) -> Costs:
        formula = _by_formula(name, sample, count, bits, d)
        worthwhile = is_feasible(formula) and formula.seconds < limit
        return _by_sample(formula, sample, count, bits, d) if worthwhile else formula

    if algorithm == "hamming-code" and d != 1:
        refusal = f"hamming-code serves only distance 1, not {d}."
    elif algorithm != "auto":
        if is_feasible(asked := predict(algorithm)):
            return asked
        refusal = f"{algorithm} could not finish: {asked}, with {count:,} strings of {bits:,} bits."
    best = predict("naive")
    for name in ALGORITHMS:
        if name != "naive" and (name != "hamming-code" or d == 1):
            costs = predict(name, best.seconds if is_feasible(best) else math.inf)
            best = min(best, costs, key=lambda c: (not is_feasible(c), c.seconds))
    if not is_feasible(best):
        raise TooLargeError(
            f"No algorithm could finish. The best is {best.algorithm}: {best}. Lower the distance."
        )
    if algorithm != "auto":
        raise CobuyError(f"{refusal} Use --algorithm {best.algorithm}: {best}.")
    return best
