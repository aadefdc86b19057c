"""Back-tests, lookalikes and audiences."""

import logging
import math
from collections import Counter
from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given

import cobuy
from cobuy.recommending import evaluation
from shops import S, as_sets, invent, shops

CUT = date(2025, 11, 1)


def test_metrics_by_hand(caplog):
    """Popularity offers a, b to D (who has c, f) and to E. D then buys b, x and y, and E buys d."""
    caplog.set_level(logging.INFO, "cobuy")
    test = {"D": ["b", "x", "y", "c"], "E": ["d"], "A": ["a"], "stranger": ["a"]}
    table = cobuy.evaluate(S, 2, test=test)
    assert table["model"].to_list() == ["cobuy", "popularity", "jaccard neighbours"]
    assert table.columns[:5] == ["model", "recall", "ndcg", "hit_rate", "coverage"]
    second = 1 / math.log2(3)
    assert table.row(1)[1:5] == pytest.approx((1 / 6, second / (1 + second) / 2, 1 / 2, 2 / 7))
    assert table["recall_high"][1] == pytest.approx(1 / 6 + 1.96 / 6)
    assert "too little data" in caplog.text


def test_the_table_scores_what_recommend_offers():
    log = cobuy.generate(1500, 200)
    past, future = log.filter(pl.col("date") < CUT), log.filter(pl.col("date") >= CUT)
    offers = cobuy.recommend(past).group_by("customer").agg("product")
    both = offers.join(future.group_by("customer").agg(new="product"), "customer")
    recall = np.mean([len({*offered} & {*new}) / len(new) for _, offered, new in both.rows()])
    assert cobuy.evaluate(log, from_=CUT)["recall"][0] == pytest.approx(recall)


def test_the_test_part_changes_no_setting_and_no_recommendation():
    log = cobuy.generate(3000, 400).with_columns(quantity=1)
    past = log.filter(pl.col("date") < CUT)
    past = pl.concat([past, past[::3].with_columns(date=date(2025, 10, 31))])
    late = past.with_columns(date=CUT)
    futures = [
        log.filter(pl.col("date") >= CUT),
        late[::2],  # repeats
        late[::5].with_columns(quantity=-9),  # returns
    ]
    expected = cobuy.fit(past)
    for future in futures:
        new = late[:50].with_columns(product=pl.lit("new"), customer=pl.col("customer") * 97)
        train = evaluation.outer_split(cobuy.read([past, future, new]), None, CUT, 0).train
        model = cobuy.fit(train)
        assert model.settings == expected.settings
        assert model.recommend().equals(expected.recommend())


@given(shop=shops)
def test_a_hold_out_hides_a_fifth(shop):
    split = evaluation.outer_split(cobuy.read(shop), None, None, 3)
    train = as_sets(split.train)
    assert train.keys() == {c for c in shop if shop[c]}
    assert all(
        train[c] <= shop[c] and len(shop[c] - train[c]) == round(len(shop[c]) / 5) for c in train
    )
    hidden = dict(zip(split.train.customers.gather(split.customers), split.wanted, strict=True))
    assert hidden == {c: len(shop[c] - train[c]) for c in train if shop[c] != train[c]}


def test_verdicts(caplog):
    caplog.set_level(logging.INFO, "cobuy")
    table = cobuy.evaluate(cobuy.generate(3000))
    assert table["model"][2] == "recent popularity"
    assert "works here" in caplog.text
    shop = {c: [f"own {c % 50}", f"extra {c % 50}"][: 1 + (c >= 100)] for c in range(200)}
    shop |= {c: ["hit"] for c in range(200, 300)}
    cobuy.evaluate(shop, 1, test={c: ["hit"] for c in range(100)})
    assert "Popularity wins" in caplog.text


def test_lookalikes_are_ranked_by_mean_cosine(save, caplog):
    shop = invent(4, 80, 60, 5)
    seeds = [c for c in shop if shop[c]][:6]
    buyers = Counter(p for bought in shop.values() for p in bought)

    def weight(products):
        return sum(math.log(1 + len(shop) / buyers[p]) for p in products)

    def likeness(own):
        return np.mean(
            [weight(own & shop[s]) / (weight(own) * weight(shop[s])) ** 0.5 for s in seeds]
        )

    found = cobuy.lookalikes(shop, seeds=save("\n".join(map(str, ["customer", *seeds, "nobody"]))))
    assert "unknown seeds: 'nobody'" in caplog.text
    expected = {c: likeness(shop[c]) if shop[c] else 0 for c in shop if c not in seeds}
    assert dict(found.select("customer", "score").rows()) == pytest.approx(expected)
    assert found["score"].cast(pl.Float32).is_sorted(descending=True)
    for customer, score, reason in found.drop("rank").rows():
        words = reason.replace(",", "").split()
        assert not score or int(words[1]) in shop[customer]
        assert not score or int(words[4]) == sum(int(words[1]) in shop[s] for s in seeds)


def test_audience():
    found = cobuy.audience(S, product="d")
    assert found["customer"].to_list() == ["A", "C", "D", "E"]
    assert found["reason"][2] == "Bought c, as did 1 of the 1 buyers of d"
    assert cobuy.audience(S, product="d", n=1).height == 1
    with pytest.raises(cobuy.CobuyError, match="Nobody bought 'q'"):
        cobuy.audience(S, product="q")


@pytest.mark.slow
def test_commands(run, save):
    log = save(cobuy.generate(300).write_csv())
    done = run("evaluate", log, "--from", "2025-11-01", "-n", 5)
    assert done.stdout.splitlines()[1].startswith("cobuy,0.")
    assert "Tested on the purchases from 2025-11-01 on" in done.stderr.splitlines()[-1]
    assert (
        run("lookalikes", log, "--seeds", save("1\n2\n", "best.txt"), "-n", 3).stdout.count("\n")
        == 4
    )
    assert run("audience", log, "--product", "Assam tea", "-n", 3).stdout.count("\n") == 4
