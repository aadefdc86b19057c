"""Slow, plain versions of every job, on Python sets. They share no code with cobuy."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np

MEASURES = ("jaccard", "dice", "cosine", "overlap")


def exact(measure, a, b):
    """A fraction that orders pairs as the measure does: for cosine, its square."""
    shared = len(a & b)
    if not shared:
        return Fraction(0)
    return {
        "jaccard": Fraction(shared, len(a | b)),
        "dice": Fraction(2 * shared, len(a) + len(b)),
        "cosine": Fraction(shared * shared, len(a) * len(b)),
        "overlap": Fraction(shared),
    }[measure]


def value(measure, a, b):
    return math.sqrt(exact(measure, a, b)) if measure == "cosine" else float(exact(measure, a, b))


def reaches(measure, a, b, threshold):
    return exact(measure, a, b) >= (threshold**2 if measure == "cosine" else threshold)


def pairs(shop, threshold, measure="jaccard"):
    return [
        (a, b, value(measure, shop[a], shop[b]), len(shop[a] & shop[b]))
        for a, b in combinations(sorted(shop), 2)
        if reaches(measure, shop[a], shop[b], threshold)
    ]


def similar(shop, who, basket, k, measure="jaccard"):
    others = [c for c in sorted(shop) if c != who and shop[c] & basket]
    others.sort(key=lambda c: -exact(measure, basket, shop[c]))
    return [
        (who, rank, c, value(measure, basket, shop[c]), len(basket & shop[c]))
        for rank, c in enumerate(others[:k], 1)
    ]


def plain_scores(shop, who, basket, threshold, measure):
    """Each product's (score, voters who bought it), and the number of voters."""
    voters = [b for c, b in shop.items() if c != who and reaches(measure, basket, b, threshold)]
    return _tally([(value(measure, basket, b), b) for b in voters], basket, lambda product: 1)


def default_scores(shop, who, basket, settings, trend=None):
    buyers = Counter(product for bought in shop.values() for product in bought)

    def weight(products, power=1):
        return math.fsum(math.log(1 + len(shop) / max(buyers[p], 1)) ** power for p in products)

    alike = [
        (weight(basket & shop[c]) / weight(basket | shop[c]), shop[c])
        for c in sorted(shop)
        if c != who and basket & shop[c]
    ]
    alike.sort(key=lambda voter: -round(voter[0], 12))
    votes = [(s**settings.power, bought) for s, bought in alike[: settings.neighbours]]
    if settings.ridge and votes:
        votes = _fitted(
            votes, basket, settings.ridge, lambda common: weight(common, settings.rarity)
        )
    scores, voters = _tally(votes, basket, lambda product: buyers[product] ** -settings.damping)
    scores = {p: (max(score, 0), count) for p, (score, count) in scores.items()}
    if settings.links and (linked := _linked(shop, basket)):
        scale = settings.links * (max((s for s, _ in scores.values()), default=0) or 1)
        for p, link in linked.items():
            score, count = scores.get(p, (0, 0))
            scores[p] = (score + scale * link / max(linked.values()), count)
    factor = (lambda p: trend[p] ** settings.trend) if trend else lambda p: 1
    return {p: (s * factor(p), count) for p, (s, count) in scores.items() if s > 0}, voters


def _fitted(votes, basket, ridge, weight):
    """The best weights within two steps of conjugate gradients, found by solving for them."""
    gram = np.array([[weight(a & b) for _, b in votes] for _, a in votes])
    shared = np.array([weight(basket & bought) for _, bought in votes])
    trust = np.array([strength for strength, _ in votes]) / shared
    system = gram + np.diag(ridge * gram.diagonal().mean() * trust.mean() / trust)
    first = shared / system.diagonal()
    span = np.stack([first, system @ first / system.diagonal()], axis=1)
    root = np.linalg.cholesky(system)
    weights = span @ np.linalg.lstsq(root.T @ span, np.linalg.solve(root, shared), rcond=1e-12)[0]
    return [(w, bought) for w, (_, bought) in zip(weights, votes, strict=True)]


def _linked(shop, basket):
    buyers, linked = {}, Counter()
    for customer, bought in shop.items():
        for product in bought:
            buyers.setdefault(product, set()).add(customer)
    for own in basket & buyers.keys():
        for _, _, product, cosine, shared in similar(buyers, own, buyers[own], 50, "cosine"):
            if product not in basket:
                linked[product] += cosine * shared / (shared + 2)
    return linked


def _tally(votes, own, factor):
    scores = {}
    for product in set().union(*(bought for _, bought in votes)) - own:
        strengths = [strength for strength, bought in votes if product in bought]
        scores[product] = (math.fsum(strengths) * factor(product), len(strengths))
    return scores, len(votes)


def text_hash(text):
    a, b, c, d = (math.isqrt(prime << 128) % 2**64 | 1 for prime in (2, 3, 5, 7))

    def fold(x, y):
        return (x * y >> 64) ^ (x * y % 2**64)

    data = text.encode()
    one, two = (b + len(data) * a) % 2**64, d
    if len(data) <= 12:
        blocks = [len(data).to_bytes(4, "little") + data.ljust(12, b"\0")]
    else:
        blocks = [data[at : at + 16] for at in range(0, len(data) - 16, 16)]
        rest = data[16 * len(blocks) :]
        blocks.append(rest[:8] + rest[-8:] if len(rest) > 8 else data[-16:])
    for block in blocks:
        x, y = (int.from_bytes(half, "little") for half in (block[:8], block[8:]))
        one, two = fold(x ^ a, y ^ one) ^ two, (fold(x ^ two, y ^ c) + one) % 2**64
    return fold(one, d)


def minhashmr_lines(shop, functions, percent):
    """The original's output, where every signature meets every other."""
    signatures = {c: [min(map(h, shop[c])) for h in functions] for c in shop if shop[c]}
    lines = []
    for i, j in combinations(sorted(signatures), 2):
        agree = sum(x == y for x, y in zip(signatures[i], signatures[j], strict=True))
        if 100 * agree >= percent * len(functions):
            lines.append(f"{percent},{i};{j}\t{agree / len(functions)} {percent / 100}")
    return sorted(lines)
