"""Shops for tests: fixed ones, and Hypothesis strategies."""

import contextlib
import random
from fractions import Fraction
from unittest import mock

from hypothesis import strategies as st

import reference
from cobuy.search import index, listing

S = {"A": set("abc"), "B": set("abcd"), "C": set("abe"), "D": set("cf"), "E": set("z")}
THESIS = {"A": set("αγ"), "B": set("αβγδ"), "Γ": set("β"), "Δ": set("δζ"), "E": set("αγε")}


def invent(seed, customers, products, size):
    """Best-sellers, a long tail, copies, near copies and empty customers."""
    rng, baskets = random.Random(seed), []
    for _ in range(customers):
        count = int(rng.expovariate(1 / size)) + (rng.random() < 0.9)
        basket = {int(products * rng.random() ** rng.choice((1, 4))) for _ in range(count)}
        if baskets and rng.random() < 0.4:
            kept = rng.choice((1, 1, 0.9, 0.6))
            like = {p for p in rng.choice(baskets) if rng.random() < kept}
            basket = like | (set(sorted(basket)[-2:]) if kept < 1 else set())
        baskets.append(basket)
    return dict(zip(rng.sample(range(10 * customers), customers), baskets, strict=True))


tiny = st.dictionaries(st.integers(0, 30), st.sets(st.integers(0, 7)), min_size=1, max_size=12)
# Past 64 products the kernels work another way, and again once sets are long.
larger = st.builds(
    invent,
    st.integers(0, 2**32),
    st.sampled_from((20, 90, 200)),
    st.sampled_from((12, 70, 150, 900)),
    st.sampled_from((2, 7, 30, 150)),
)
shops = st.one_of(tiny, larger, larger)
measures = st.sampled_from(reference.MEASURES)


@st.composite
def thresholds(draw, shop, measure):
    """Often exactly the similarity of some pair."""
    if measure == "overlap":
        return Fraction(draw(st.integers(1, 12)))
    a, b = (draw(st.sampled_from(list(shop.values()))) for _ in range(2))
    if draw(st.booleans()) and a & b:
        on_a_pair = reference.exact(measure, a, b)
        return Fraction(reference.value(measure, a, b)) if measure == "cosine" else on_a_pair
    return Fraction(draw(st.integers(1, 20)), 20)


def as_sets(purchases):
    """Purchases as a plain mapping, to compare with."""
    shop = {customer: set() for customer in purchases.customers}
    for customer, product in purchases.to_frame().select("customer", "product").rows():
        shop[customer].add(product)
    return shop


WAYS = ("sieve", "count", "sweep")


@contextlib.contextmanager
def searching_by(way):
    """Whatever it costs, and with lists that are filled in parts."""
    with (
        mock.patch.object(index, "_cheapest", return_value=way),
        mock.patch.object(listing, "_PART_ITEMS", 1),
    ):
        yield
