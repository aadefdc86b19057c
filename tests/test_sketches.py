"""Signatures, the MinHash join and LSH."""

import logging
import random
import re
from fractions import Fraction
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cobuy
import reference
from cobuy.hashes import id_hashes
from shops import S, invent, shops, thresholds

seeds = st.integers(0, 2**70)


@given(shop=shops, hashes=st.sampled_from((1, 7, 64, 130)), seed=seeds)
def test_a_signature_is_the_least_of_its_products(shop, hashes, seed):
    products = sorted(set().union(*shop.values()))
    alone = cobuy.signatures({p: [p] for p in products}, hashes, seed=seed).values
    of_product = dict(zip(products, alone.tolist(), strict=True))
    expected = [
        [
            min(column)
            for column in zip([2**32 - 1] * hashes, *map(of_product.get, shop[c]), strict=True)
        ]
        for c in sorted(shop)
    ]
    assert cobuy.signatures(shop, hashes, seed=seed).values.tolist() == expected


@given(texts=st.sets(st.text("ab\0é", max_size=50) | st.text(max_size=20).map(("x" * 30).__add__)))
def test_ids_hash_by_their_text_alone(texts):
    hashes = id_hashes(pl.Series(list(texts), dtype=pl.String)).tolist()
    assert hashes == [reference.text_hash(text) for text in texts]
    assert len(set(hashes)) == len(texts)


def test_signatures_never_change():
    """Saved ones must go on matching new ones, on every machine."""
    made = cobuy.signatures({"A": ["tea", "a rather long product name", "7"]}, 3, seed=77)
    assert made.values.tolist() == [[86325505, 102322886, 82170673]]
    assert (cobuy.signatures({1: [7]}).values == cobuy.signatures({1: ["7"]}).values).all()


@given(shop=shops, seed=st.integers(0, 9))
def test_fragments_merge_to_the_whole(shop, seed):
    rng, parts = random.Random(seed), [{}, {}, {}]
    for customer, bought in shop.items():
        rng.choice(parts)[customer] = []
        for product in bought:
            for part in rng.sample(parts, rng.choice((1, 2))):
                part[customer] = [*part.get(customer, []), product]
    for customer, bought in shop.items():
        parts[0].setdefault(customer, [] if bought else bought)
    first, *others = (cobuy.signatures(part, 16) for part in parts if part)
    assert first.merge(*others).to_frame().equals(cobuy.signatures(shop, 16).to_frame())


@pytest.mark.parametrize("settings", [{"seed": 1}, {"hashes": 64}])
def test_different_settings_are_never_compared(settings):
    one, other = cobuy.signatures(S), cobuy.signatures(S, **settings)
    assert one.estimate("A", "A", cobuy.signatures({"A": list("abc")})) == 1
    for use in (
        lambda: one.merge(other),
        lambda: one.estimate("A", "A", other),
        lambda: cobuy.pairs(one, method="minhash", **settings),
    ):
        with pytest.raises(cobuy.CobuyError, match="different settings"):
            use()


def test_settings_survive_saving_in_another_process(run, save, tmp_path):
    log = save(cobuy.read(S).to_frame().write_csv())
    run("signatures", log, "--hashes", 64, "--seed", 77, "-o", "saved.parquet")
    saved = cobuy.load_signatures(tmp_path / "saved.parquet")
    assert (saved.hashes, saved.seed) == (64, 77)
    together = saved.merge(cobuy.signatures({"new": list("abc")}, 64, seed=77))
    assert cobuy.pairs(together, 1, method="minhash").rows() == [("A", "new", 1.0, None)]
    with pytest.raises(cobuy.CobuyError, match="no signatures"):
        cobuy.load_signatures(log)


@pytest.mark.parametrize(("shared", "size"), [(1, 2), (10, 20), (90, 100), (100, 300)])
def test_the_estimate_is_unbiased_on_consecutive_ids(shared, size):
    shop = cobuy.read({"A": range(size), "B": range(size - shared, 2 * size - shared)})
    s, k, runs = shared / (2 * size - shared), 64, 600
    estimates = np.array(
        [np.equal(*cobuy.signatures(shop, k, seed=seed).values).mean() for seed in range(runs)]
    )
    variance = s * (1 - s) / k
    assert abs(estimates.mean() - s) < 3.5 * (variance / runs) ** 0.5
    assert estimates.var() == pytest.approx(variance, rel=0.2)


@given(shop=shops, hashes=st.sampled_from((1, 5, 20, 100)), t=st.integers(1, 20), seed=seeds)
def test_minhash_pairs(shop, hashes, t, seed):
    values = cobuy.signatures(shop, hashes, seed=seed).values
    agree = (values[:, None] == values).sum(axis=2).tolist()
    expected = [
        (a, b, agree[i][j] / hashes, len(shop[a] & shop[b]))
        for (i, a), (j, b) in combinations(enumerate(sorted(shop)), 2)
        if shop[a] and 20 * agree[i][j] >= t * hashes
    ]
    options = {"method": "minhash", "hashes": hashes, "seed": seed}
    assert cobuy.pairs(shop, Fraction(t, 20), **options).rows() == expected
    assert cobuy.count_pairs(shop, Fraction(t, 20), **options) == len(expected)


@given(shop=shops, measure=st.sampled_from(("jaccard", "dice")), seed=seeds, data=st.data())
def test_lsh_finds_only_true_pairs_and_at_a_high_recall_all(shop, measure, seed, data):
    t = max(data.draw(thresholds(shop, measure)), Fraction(1, 20))
    exact, options = reference.pairs(shop, t, measure), {"measure": measure, "seed": seed}
    assert cobuy.pairs(shop, t, method="lsh", recall=1 - 1e-12, **options).rows() == exact
    some = cobuy.pairs(shop, t, method="lsh", recall=0.3, **options).rows()
    assert some == sorted(set(some) & set(exact))
    assert cobuy.count_pairs(shop, t, method="lsh", recall=0.3, **options) == len(some)


@pytest.mark.parametrize(("t", "recall"), [(0.3, 0.9), (0.5, 0.99), (0.5, 0.5), (0.8, 0.95)])
def test_lsh_meets_the_recall_that_it_states(t, recall, caplog):
    """Each pair lies exactly on the threshold, where it is hardest to find."""
    caplog.set_level(logging.INFO, "cobuy")
    shop = cobuy.read(
        {c: range(c // 2 * 10, c // 2 * 10 + (10, round(10 * t))[c % 2]) for c in range(4000)}
    )
    found = [
        cobuy.count_pairs(shop, t, method="lsh", recall=recall, seed=s) / 2000 for s in range(8)
    ]
    stated = float(re.search(r"expected recall (0\.\d+)", caplog.text)[1])
    assert min(found) >= recall
    assert np.mean(found) == pytest.approx(stated, abs=4 * (stated * (1 - stated) / 16000) ** 0.5)


def test_lsh_verifies():
    shop = {"A": range(20), "B": range(13), "C": range(20), "D": [], "E": []}
    for seed in range(20):
        assert cobuy.pairs(shop, 0.7, method="lsh", seed=seed).rows() == [("A", "C", 1.0, 20)]


@pytest.mark.parametrize("job", [cobuy.pairs, cobuy.similar])
def test_threads_and_row_order_change_nothing(forest, job):
    shop = cobuy.generate(3000, 300, 4)
    options = {"method": "lsh", "recall": 0.5}
    shuffled = shop.sample(fraction=1, shuffle=True, seed=1)
    assert job(shuffled, threads=8, **options).equals(job(shop, threads=1, **options))


@given(shop=shops, k=st.sampled_from((1, 5, 10**6)))
def test_approximate_neighbours_are_true_and_in_order(forest, shop, k):
    found = cobuy.similar(shop, k, method="lsh")
    for c in list(shop)[:20]:
        rows = found.filter(customer=c).drop("customer", "rank").rows()
        everyone = [row[2:] for row in reference.similar(shop, c, shop[c], len(shop))]
        assert rows == [row for row in everyone if row in rows]
        assert len(rows) == min(k, len(everyone)) or len(shop) > 32


def test_approximate_neighbours_report_their_recall(forest, caplog):
    caplog.set_level(logging.INFO, "cobuy")
    shop = cobuy.read(invent(5, 6000, 2000, 15))
    found, exact = cobuy.similar(shop, 10, method="lsh", recall=0.8), cobuy.similar(shop, 10)
    last = exact.group_by("customer").agg(last=pl.col("similarity").min())
    recall = (
        found.join(last, "customer").filter(pl.col("similarity") >= pl.col("last")).height
        / exact.height
    )
    assert 0.77 < recall < 0.97
    assert float(re.search(r"recall (0\.\d+)", caplog.text)[1]) == pytest.approx(recall, abs=0.04)


@pytest.mark.parametrize("worthwhile", [0, 8])
def test_lsh_gives_way_to_a_quicker_exact_search(monkeypatch, caplog, worthwhile):
    caplog.set_level(logging.INFO, "cobuy")
    monkeypatch.setattr("cobuy.sketches.forest._worthwhile_trees", lambda *_: worthwhile)
    shop = cobuy.read(invent(5, 6000, 2000, 15))
    assert cobuy.similar(shop, method="lsh").equals(cobuy.similar(shop))
    assert "the search is exact" in caplog.text


@pytest.mark.parametrize(
    ("job", "options", "message"),
    [
        (cobuy.pairs, {"method": "lsh", "measure": "cosine"}, "only the measures"),
        (cobuy.pairs, {"method": "minhash", "measure": "dice"}, "only the measure jaccard"),
        (cobuy.pairs, {"method": "guess"}, "Unknown method"),
        (cobuy.pairs, {"method": "lsh", "recall": 1}, "below 1"),
        (cobuy.pairs, {"method": "lsh", "hashes": 3}, "needs 9 hashes"),
        (cobuy.pairs, {"method": "minhash", "hashes": 0}, "hashes must be"),
        (cobuy.similar, {"method": "minhash"}, "only pairs"),
        (cobuy.signatures, {"seed": -1}, "seed must be"),
    ],
)
def test_bad_options(job, options, message):
    with pytest.raises(cobuy.CobuyError, match=message):
        job(S, **options)
