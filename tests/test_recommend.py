from collections import Counter
from datetime import date

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cobuy
import reference
from shops import THESIS, WAYS, S, as_sets, measures, searching_by, shops, thresholds

sizes = st.sampled_from((1, 3, 10, 10**6))
baskets = st.sets(st.integers(0, 99), min_size=1)


def assert_offers(frame, shop, basket, scores, voters, n):
    best = sorted((score for score, _ in scores.values()), reverse=True)[:n]
    assert frame["score"].to_list() == pytest.approx(best, rel=1e-5)
    assert frame["rank"].to_list() == list(range(1, len(best) + 1))
    for product, score, reason in frame.select("product", "score", "reason").rows():
        assert score == pytest.approx(scores[product][0], rel=1e-5)
        opening, _, tie = reason.rpartition(" ")
        many = f"{scores[product][1]} of your {voters} most similar customers"
        voted = (
            f"{many if voters > 1 else 'Your most similar customer'} bought this, tied to you by"
        )
        assert opening == (voted if scores[product][1] else "Often bought with your")
        assert int(tie) in basket
        assert any({int(tie), product} <= bought for bought in shop.values())
    order = [(-score, product) for product, score in frame.select("product", "score").rows()]
    assert order == sorted(set(order))


def of(frame, customer):
    return frame.filter(pl.col("customer") == customer)


@given(shop=shops, measure=measures, n=sizes, basket=baskets, data=st.data())
def test_plain_rule(shop, measure, n, basket, data):
    t = data.draw(thresholds(shop, measure))
    found = cobuy.recommend(shop, n, threshold=t, measure=measure)
    for c in list(shop)[:25]:
        assert_offers(
            of(found, c), shop, shop[c], *reference.plain_scores(shop, c, shop[c], t, measure), n
        )
    found = cobuy.recommend(shop, n, threshold=t, measure=measure, basket=basket)
    assert_offers(found, shop, basket, *reference.plain_scores(shop, None, basket, t, measure), n)


any_settings = st.builds(
    cobuy.Settings,
    neighbours=st.sampled_from((1, 8, 40)),
    power=st.sampled_from((1, 1.5)),
    damping=st.sampled_from((0, 0.2)),
    links=st.sampled_from((0, 0, 0.25)),
    ridge=st.sampled_from((0, 10)),
    rarity=st.sampled_from((0, 2)),
)


@given(shop=shops, n=sizes, basket=baskets, settings=any_settings, way=st.sampled_from(WAYS))
def test_default_model(shop, n, basket, settings, way):
    with searching_by(way):
        model = cobuy.fit(shop, settings=settings)
        found = model.recommend(n, no_fill=True)
    for c in list(shop)[:4]:
        expected = reference.default_scores(shop, c, shop[c], settings)
        assert_offers(of(found, c), shop, shop[c], *expected, n)
    expected = reference.default_scores(shop, None, basket, settings)
    assert_offers(model.recommend(n, no_fill=True, basket=basket), shop, basket, *expected, n)


@pytest.mark.parametrize("half_life", [7, 14])
def test_what_sells_now_rises(half_life):
    log = cobuy.generate(90, 50, 6).with_columns(pl.col("product").rank("dense").cast(pl.Int64))
    shop, settings = as_sets(cobuy.read(log)), cobuy.Settings(half_life=half_life)
    ages = log.select("product", (pl.col("date").max() - pl.col("date")).dt.total_days()).rows()
    recent, buyers = Counter(), Counter(log["product"])
    for product, age in ages:
        recent[product] += 0.5 ** (age / half_life)
    trend = {p: (recent[p] * len(log) / recent.total() + 5) / (buyers[p] + 5) for p in buyers}
    found = cobuy.recommend(log, no_fill=True, settings=settings)
    for c in range(1, 20):
        expected = reference.default_scores(shop, c, shop[c], settings, trend)
        assert_offers(of(found, c), shop, shop[c], *expected, 10)


def test_a_reason_names_the_rare_product_in_common_and_no_customer():
    shop = {f"c{at}@shop.example": ["milk", "bread"] for at in range(9)}
    shop |= {"me": ["milk", "teapot"], "ann": ["milk", "teapot", "tea"], "bob": ["teapot", "tea"]}
    reasons = dict(cobuy.recommend(shop, customer="me").select("product", "reason").rows())
    assert reasons == {
        "tea": "2 of your 11 most similar customers bought this, tied to you by teapot",
        "bread": "9 of your 11 most similar customers bought this, tied to you by milk",
    }


def test_repeat():
    found = cobuy.recommend(S, customer="D", repeat=True, threshold=0.01)
    assert found.select("product", "score").rows() == [(p, 0.45) for p in "abc"] + [("d", 0.2)]
    assert found["reason"][2] == "You bought this before, as did 2 of your 2 most similar customers"


@pytest.mark.parametrize(
    "listing",
    ["z\ne\n", "z,e", "SKU\r\nz\r\n\r\ne", "Stock list\nName;SKU;Left\nZed;z;1\nEgg;e;5\n"],
)
def test_lists_from_a_file(save, listing):
    path = save(listing)
    assert cobuy.recommend(S, customer="A", only_file=path)["product"].to_list() == ["e", "z"]
    assert cobuy.recommend(S, customer="A", exclude_file=path)["product"].to_list() == ["d", "f"]


def test_settings_are_chosen_saved_and_passed_back(tmp_path):
    shop, path = cobuy.read(cobuy.generate(4000, 900)), tmp_path / "settings.json"
    first = cobuy.recommend(shop, save_settings=path)
    assert cobuy.fit(shop, settings=path).settings == cobuy.fit(shop).settings != cobuy.Settings()
    assert cobuy.recommend(shop, settings=path).equals(first)
    for bad in ('{"speed": 1}', '{"trend": -1}', '{"power": "x"}', "[1]", "{"):
        path.write_text(bad)
        with pytest.raises(cobuy.CobuyError, match=r"[sS]etting"):
            cobuy.recommend(shop, settings=path)


def test_approximate_neighbours_give_nearly_the_same_offers(forest):
    shop = cobuy.read(cobuy.generate(3000, 900))
    exact, near = (
        cobuy.recommend(shop, method=m, settings={"neighbours": 30}) for m in ("exact", "lsh")
    )
    assert exact.join(near, ["customer", "product"]).height > 0.95 * exact.height


@given(shop=shops, n=st.integers(1, 30))
def test_short_lists_end_in_popular_products(shop, n):
    buyers = Counter(product for bought in shop.values() for product in bought)
    popular = sorted(buyers, key=lambda p: (-buyers[p], p))
    model = cobuy.fit(shop)
    filled, bare = model.recommend(n), model.recommend(n, no_fill=True)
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
