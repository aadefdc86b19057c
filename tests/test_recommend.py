from collections import Counter
from datetime import date
from unittest import mock

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cobuy
import reference
from cobuy.recommending import rules
from shops import THESIS, S, measures, shops, thresholds

sizes = st.sampled_from((1, 3, 10, 10**6))
baskets = st.sets(st.integers(0, 99), min_size=1)


def assert_offers(frame, scores, voters, n):
    best = sorted(scores, key=lambda p: (-float(f"{scores[p][0]:.9g}"), p))[:n]
    assert frame["score"].to_list() == pytest.approx([scores[p][0] for p in best], rel=1e-7)
    assert frame["rank"].to_list() == list(range(1, len(best) + 1))
    for product, score, reason in frame.select("product", "score", "reason").rows():
        assert score == pytest.approx(scores[product][0], rel=1e-7)
        many = f"{scores[product][1]} of your {voters} most similar customers bought this"
        assert reason == (many if voters > 1 else "Your most similar customer bought this")
    order = [(-score, product) for product, score in frame.select("product", "score").rows()]
    assert order == sorted(set(order))


def of(frame, customer):
    return frame.filter(pl.col("customer") == customer)


@given(shop=shops, measure=measures, n=sizes, basket=baskets, data=st.data())
def test_plain_rule(shop, measure, n, basket, data):
    t = data.draw(thresholds(shop, measure))
    found = cobuy.recommend(shop, n, threshold=t, measure=measure)
    for c in list(shop)[:25]:
        assert_offers(of(found, c), *reference.plain_scores(shop, c, shop[c], t, measure), n)
    found = cobuy.recommend(shop, n, threshold=t, measure=measure, basket=basket)
    assert_offers(found, *reference.plain_scores(shop, None, basket, t, measure), n)


@given(shop=shops, n=sizes, basket=baskets, neighbours=st.sampled_from((1, 8, 300)))
def test_default_rule(shop, n, basket, neighbours):
    with mock.patch.object(rules, "NEIGHBOURS", neighbours):
        found = cobuy.recommend(shop, n, no_fill=True)
        for_basket = cobuy.recommend(shop, n, no_fill=True, basket=basket)
    for c in list(shop)[:15]:
        assert_offers(of(found, c), *reference.default_scores(shop, c, shop[c], neighbours), n)
    assert_offers(for_basket, *reference.default_scores(shop, None, basket, neighbours), n)


@given(shop=shops, n=st.integers(1, 30))
def test_short_lists_end_in_popular_products(shop, n):
    buyers = Counter(product for bought in shop.values() for product in bought)
    popular = sorted(buyers, key=lambda p: (-buyers[p], p))
    filled, bare = cobuy.recommend(shop, n), cobuy.recommend(shop, n, no_fill=True)
    for c in list(shop)[:25]:
        scored = of(bare, c)["product"].to_list()
        rest = [p for p in popular if p not in shop[c] and p not in scored]
        assert of(filled, c)["product"].to_list() == (scored + rest)[:n]
        assert set(of(filled, c)["reason"][len(scored) :]) <= {"A popular product in this shop"}


def test_with_dates_popular_means_now():
    old, new = date(2024, 1, 1), date(2024, 6, 1)
    rows = [(1, "sledge", old), (2, "sledge", old), (3, "parasol", new), (4, "tea", old)]
    log = pl.DataFrame(rows, ["customer", "product", "date"], orient="row")
    found = cobuy.recommend(log, customer=4).select("product", "reason").rows()
    assert found == [(p, "A popular product right now") for p in ("parasol", "sledge")]


def test_opening_example_of_the_thesis():
    alike = cobuy.pairs(THESIS, 2, measure="overlap").select("customer_a", "customer_b").rows()
    assert alike == [("A", "B"), ("A", "E"), ("B", "E")]
    offers = cobuy.recommend(THESIS, threshold=2, measure="overlap")
    offered = {c: set(of(offers, c)["product"]) for c in THESIS}
    assert offered == {"A": set("βδε"), "B": set("ε"), "E": set("βδ"), "Γ": set(), "Δ": set()}


def test_only_and_exclude_hold_for_fillers_too():
    assert cobuy.recommend(S, customer="A", only="z,e,a")["product"].to_list() == ["e", "z"]
    assert cobuy.recommend(S, customer="A", exclude=["d", "z"])["product"].to_list() == ["e", "f"]
    with pytest.raises(cobuy.CobuyError, match="None of the products"):
        cobuy.recommend(S, only="nothing")


def test_a_product_may_hold_a_comma():
    shop = {1: ["tea", "pen, red"], 2: ["tea", "ink"], 3: ["tea"]}
    for exclude in ("pen, red", '"pen, red", tea', ["pen, red"]):
        assert cobuy.recommend(shop, customer=3, exclude=exclude)["product"].to_list() == ["ink"]


def test_wide():
    wide = cobuy.recommend(S, 2, wide=True, threshold=0.5)
    assert wide.columns == ["customer", "product_1", "product_2"]
    assert wide.rows() == [("A", "d", "e"), ("C", "c", None)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 0}, "n must be"),
        ({"threads": 0}, "threads must be"),
        ({"measure": "cosine"}, "needs a threshold"),
        ({"measure": "euclid"}, "Unknown measure"),
        ({"customer": "A", "basket": "a"}, "not both"),
        ({"basket": ""}, "basket is empty"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(cobuy.CobuyError, match=message):
        cobuy.recommend(S, **options)
