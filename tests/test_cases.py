"""Small cases of kinds that other tools have got wrong."""

import random
from itertools import permutations

import polars as pl
import pytest

import cobuy
from shops import S

ANYONE = 0.001  # a threshold that everyone who shares a product reaches


def log(rows):
    return pl.DataFrame(rows, ["customer", "product"], orient="row")


def scores(frame):
    return frame.select("product", "score").rows()


def test_repeats_do_not_inflate_the_overlap():
    shop = {"A": ["tea", "tea", "tea", "jam"], "B": ["tea", "tea", "oil"]}
    assert cobuy.pairs(shop, 0.3).rows() == [("A", "B", 1 / 3, 1)]
    assert cobuy.pairs(shop, 0.3, measure="cosine").rows() == [("A", "B", 0.5, 1)]
    assert cobuy.pairs(shop, 0.4).is_empty()


def test_unknown_products_count_towards_a_basket():
    shop, basket = {"A": ["a", "b"], "B": ["c"]}, list("abxyz")
    assert cobuy.similar(shop, basket=basket)["similarity"].to_list() == [2 / 5]
    cosine = cobuy.similar(shop, basket=basket, measure="cosine")["similarity"].item()
    assert cosine == pytest.approx(0.632456, abs=1e-6)
    shop, basket = {"A": ["a", "b", "c"]}, list("abxy")
    assert scores(cobuy.recommend(shop, basket=basket, threshold=0.4)) == [("c", 2 / 5)]
    assert cobuy.recommend(shop, basket=basket, threshold=0.5).is_empty()


def test_a_lower_threshold_only_adds_pairs():
    shop = {"A": range(10), "B": range(8), "C": range(6)}
    high = [("A", "B", 4 / 5, 8), ("B", "C", 3 / 4, 6)]
    assert cobuy.pairs(shop, 0.7).rows() == high
    assert cobuy.pairs(shop, 0.5).rows() == [high[0], ("A", "C", 3 / 5, 6), high[1]]


def test_empty_customers_match_nobody():
    shop = {"A": [], "B": [], "C": ["a", "b"], "D": ["a", "b"]}
    assert cobuy.pairs(shop, 0.5).rows() == [("C", "D", 1.0, 2)]


def test_leading_zeros(save):
    path = save("customer,product\n007,0042\n007,5\n7,42\n7,5\n")
    assert cobuy.pairs(path, 0.3).rows() == [("007", "7", 1 / 3, 1)]
    offers = cobuy.recommend(path, threshold=ANYONE).select("customer", "product", "score")
    assert offers.rows() == [("007", "42", 1 / 3), ("7", "0042", 1 / 3)]


def test_own_products_are_never_offered():
    offers = cobuy.recommend(S, 3, customer="A", threshold=ANYONE)
    assert scores(offers) == [("d", 3 / 4), ("e", 1 / 2), ("f", 1 / 4)]


def test_short_lists_are_not_padded():
    options = {"customer": "A", "threshold": ANYONE}
    assert scores(cobuy.recommend(S, only=["a", "e"], **options)) == [("e", 1 / 2)]
    assert scores(cobuy.recommend(S, only=["a", "b"], **options)) == []
    found = cobuy.similar(S, 4, customer=["D", "E"])
    assert found.rows() == [("D", 1, "A", 1 / 4, 1), ("D", 2, "B", 1 / 5, 1)]


@pytest.mark.parametrize("threads", [1, 2, 8])
def test_threads_and_row_order_change_nothing(threads):
    rows = [(customer, product) for customer in S for product in sorted(S[customer])]
    random.Random(threads).shuffle(rows)
    found = cobuy.pairs(log(rows), 0.4, threads=threads).rows()
    assert found == [("A", "B", 3 / 4, 3), ("A", "C", 1 / 2, 2), ("B", "C", 2 / 5, 2)]
    shop = cobuy.generate(2000, 900)
    shuffled = shop.sample(fraction=1, shuffle=True, seed=threads)
    assert cobuy.recommend(shuffled, threads=threads).equals(cobuy.recommend(shop, threads=1))


def test_ids_match_by_how_they_are_written():
    shop = {"10": ["a", "b"], "11": ["a", "b", "c"]}
    for asked in ("10", 10):
        assert scores(cobuy.recommend(shop, customer=asked, threshold=ANYONE)) == [("c", 2 / 3)]
    with pytest.raises(cobuy.CobuyError, match="'99'"):
        cobuy.recommend(shop, customer="99")
    with pytest.raises(cobuy.CobuyError, match="'007'"):
        cobuy.similar({7: [1], 8: [1]}, customer="007")


@pytest.mark.parametrize("order", list(permutations("QZM")))
def test_ties_go_to_the_smaller_id(order):
    baskets = {"Q": "ab", "Z": "abz", "M": "abm"}
    shop = log([(customer, product) for customer in order for product in baskets[customer]])
    assert cobuy.similar(shop, 1, customer="Q").rows() == [("Q", 1, "M", 2 / 3, 2)]
    assert scores(cobuy.recommend(shop, 1, customer="Q", threshold=ANYONE)) == [("m", 2 / 3)]


def test_whole_numbers_tie_by_value_before_other_ids():
    shop = dict.fromkeys(["b", "10", "9", "A", "x"], ("tea",))
    assert cobuy.similar(shop, customer="x")["similar_customer"].to_list() == ["9", "10", "A", "b"]
