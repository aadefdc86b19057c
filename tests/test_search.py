"""Pairs and neighbours against plain sets."""

from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cobuy
import reference
from cobuy.search import index, join, matching, neighbours
from cobuy.search.probes import NOBODY, Probes
from cobuy.search.sets import distinct_sets
from cobuy.search.thresholds import bar_for
from shops import WAYS, invent, measures, searching_by, shops, thresholds


def assert_rows(frame, expected):
    at = frame.columns.index("similarity")
    assert frame.drop("similarity").rows() == [row[:at] + row[at + 1 :] for row in expected]
    assert frame["similarity"].to_list() == pytest.approx([row[at] for row in expected], rel=1e-14)


@pytest.mark.parametrize("way", WAYS)
@given(shop=shops, measure=measures, threads=st.integers(1, 3), data=st.data())
def test_pairs(way, shop, measure, threads, data):
    threshold = data.draw(thresholds(shop, measure))
    expected = reference.pairs(shop, threshold, measure)
    with searching_by(way):
        assert_rows(cobuy.pairs(shop, threshold, measure=measure, threads=threads), expected)
        assert cobuy.count_pairs(shop, threshold, measure=measure) == len(expected)


@pytest.mark.parametrize("way", WAYS)
@given(shop=shops, measure=measures, k=st.sampled_from((1, 2, 5, 20, 100, 10**9)))
def test_similar(way, shop, measure, k):
    expected = [
        row for c in sorted(shop) for row in reference.similar(shop, c, shop[c], k, measure)
    ]
    with searching_by(way):
        assert_rows(cobuy.similar(shop, k, measure=measure), expected)


@pytest.mark.parametrize("way", WAYS)
@given(shop=shops, measure=measures, basket=st.sets(st.integers(0, 99), min_size=1))
def test_similar_to_a_new_basket(way, shop, measure, basket):
    expected = reference.similar(shop, None, basket, 7, measure)
    with searching_by(way):
        assert_rows(cobuy.similar(shop, 7, basket=basket, measure=measure), expected)


@pytest.mark.parametrize("products", [30, 3000, 70_000])
def test_sweeps_over_several_tiles_and_giant_sets(products):
    shop = cobuy.read(
        invent(4, 9000, min(products, 3000), 6) | {-1: range(products), -2: range(1, products)}
    )
    results = []
    for way in ("count", "sweep"):
        with searching_by(way):
            near = [cobuy.similar(shop, k, customer=shop.customers[:300]) for k in (3, 5000)]
            results.append([*near, cobuy.pairs(shop, 0.7), cobuy.recommend(shop, settings={})])
    assert all(one.equals(other) for one, other in zip(*results, strict=True))


@pytest.mark.parametrize("way", WAYS)
@given(shop=shops, measure=measures, data=st.data())
def test_a_probe_leaves_nothing_behind_for_the_next(way, shop, measure, data):
    """A thread goes back to earlier rows when another's buffer has filled."""
    bar, shop = bar_for(data.draw(thresholds(shop, measure)), measure), cobuy.read(shop)
    with searching_by(way):
        joined, distinct = join.exact_join(shop, bar, 1), distinct_sets(shop, 1)
        new_finder = neighbours.exact_search(distinct, bar.measure, 3)
    match, find = joined.new_matcher(), new_finder()
    for row in np.arange(len(distinct), dtype=np.uint32)[::-1, None].copy():
        np.testing.assert_equal(match(row, row), joined.new_matcher()(row, row))
        probe = Probes(distinct.sets, row, np.array([NOBODY]), shop.customers[:1])
        np.testing.assert_equal(find(probe, 0, 1), new_finder()(probe, 0, 1))


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("measure", reference.MEASURES)
@pytest.mark.parametrize("k", [1, 31, 32, 400])
def test_long_lists_full_of_ties(way, measure, k):
    shop = invent(5, 4000, 150, 2)
    chosen = list(shop)[:25]
    expected = [row for c in chosen for row in reference.similar(shop, c, shop[c], k, measure)]
    with searching_by(way):
        assert_rows(cobuy.similar(shop, k, customer=chosen, measure=measure), expected)


def test_named_customers_come_in_the_order_asked():
    shop = invent(1, 100, 150, 7)
    chosen = list(shop)[:9]
    expected = [row for c in chosen for row in reference.similar(shop, c, shop[c], 4)]
    assert_rows(cobuy.similar(shop, 4, customer=[*chosen, chosen[0]]), expected)


def test_work_resumes_when_buffers_fill(monkeypatch):
    monkeypatch.setattr(join, "_SLAB_ROWS", 50)
    monkeypatch.setattr(matching, "_ROOM", 30)
    monkeypatch.setattr(neighbours, "_ROOM", 30)
    shop = invent(2, 300, 80, 3)
    expected = reference.pairs(shop, Fraction(1, 5))
    batches = list(cobuy.iter_pairs(shop, 0.2))
    assert_rows(pl.concat(batches), expected)
    assert max(batch.height for batch in batches) <= 2 * (50 + 300) < len(expected)
    assert cobuy.count_pairs(shop, 0.2) == len(expected)
    nearest = [row for c in sorted(shop) for row in reference.similar(shop, c, shop[c], 9)]
    assert_rows(cobuy.similar(shop, 9), nearest)


def test_tallies_survive_running_out_of_marks(monkeypatch):
    def low_ceiling(distinct):
        scratch = index.match_scratch(distinct)
        return scratch._replace(tally=scratch.tally._replace(ceiling=500))

    monkeypatch.setattr(matching, "match_scratch", low_ceiling)
    shop = invent(3, 300, 200, 7)
    assert_rows(cobuy.pairs(shop, 0.3), reference.pairs(shop, Fraction(3, 10)))


def test_equal_baskets_are_counted_without_being_listed():
    assert cobuy.count_pairs(dict.fromkeys(range(100_000), (1, 2)), 1) == 4_999_950_000


@pytest.mark.parametrize("threshold", [0.55, "0.55", "55%", " 55 % ", "11/20", Fraction(11, 20)])
def test_a_threshold_is_inclusive_and_exact(threshold):
    assert cobuy.count_pairs({1: range(20), 2: range(11)}, threshold) == 1


@pytest.mark.parametrize(
    ("threshold", "count"),
    [
        (5 / 7, 1),
        ("0.7142857142857143", 0),
        (Fraction(5, 7) + Fraction(1, 10**30), 0),
        (Fraction(5, 7) - Fraction(1, 10**30), 1),
        (1e-300, 1),
    ],
)
def test_thresholds_a_hair_from_a_pair(threshold, count):
    assert cobuy.count_pairs({1: range(7), 2: range(5)}, threshold) == count


@pytest.mark.parametrize("bad", [0, -0.1, 1.01, 50, "101%", "half", "", "1/0", float("nan"), True])
def test_bad_thresholds(bad):
    with pytest.raises(cobuy.CobuyError, match="above 0 and at most 1"):
        cobuy.pairs({1: [1]}, bad)


@pytest.mark.parametrize("bad", [None, 0, 0.5, 2.5, "200%"])
def test_bad_overlap_thresholds(bad):
    with pytest.raises(cobuy.CobuyError, match="number of shared products"):
        cobuy.pairs({1: [1]}, bad, measure="overlap")


@pytest.mark.parametrize("shop", [{}, {1: []}, {1: [], 2: []}])
def test_shops_without_purchases(shop):
    assert cobuy.pairs(shop).columns == ["customer_a", "customer_b", "similarity", "shared"]
    assert cobuy.count_pairs(shop) == cobuy.similar(shop).height == 0
    assert cobuy.recommend(shop).height == cobuy.recommend(shop, threshold=0.5).height == 0
