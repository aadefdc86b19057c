import numpy as np
import polars as pl
import pytest
from hypothesis import given
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

import cobuy
from cobuy.segmenting import segments as segmenting
from shops import shops


def planted(customers, groups, range_size=50):
    """Three purchases in four are from the own group's range. Half of the rest are best-sellers."""
    random = np.random.default_rng(groups)
    tastes = random.integers(0, groups, customers)
    who = np.repeat(np.arange(customers), 1 + random.poisson(9, customers))
    source, luck = random.random((2, len(who)))
    group = np.where(source < 0.75, tastes[who], random.integers(0, groups, len(who)))
    own = pl.format("g{}-{}", pl.lit(group), pl.lit((luck**1.5 * range_size).astype(int)))
    hit = pl.format("hit-{}", pl.lit((luck * 3).astype(int)))
    product = pl.when(pl.lit(source > 0.875)).then(hit).otherwise(own)
    return pl.select(customer=who, product=product), tastes


@pytest.mark.parametrize(("customers", "groups"), [(600, 3), (2000, 8), (4000, 24)])
def test_planted_groups_are_found_as_well_as_by_k_means(customers, groups):
    log, tastes = planted(customers, groups)
    shop = cobuy.read(log)
    rows = sparse.csr_matrix((np.ones(len(shop)), shop.bought, shop.starts))
    points = TruncatedSVD(groups + 8, random_state=0).fit_transform(
        TfidfTransformer().fit_transform(rows)
    )
    rival = KMeans(groups, n_init=5, random_state=0).fit_predict(normalize(points))
    ours = adjusted_rand_score(tastes, cobuy.segments(shop)["segment"])
    # The margin is two customers in 600: k-means may guess where cobuy says "no segment".
    assert ours >= max(0.9, adjusted_rand_score(tastes, rival) - 0.01)


def test_customers_outside_the_graph_are_placed_too(monkeypatch):
    monkeypatch.setattr(segmenting, "GRAPH_CUSTOMERS", 500)
    monkeypatch.setattr(segmenting, "_BLOCK", 700)
    log, tastes = planted(3000, 5)
    assert adjusted_rand_score(tastes, cobuy.segments(log)["segment"]) > 0.95


def test_labels_and_offers_are_the_groups_own_and_a_loner_fits_nowhere():
    log, _ = planted(1000, 4)
    log = pl.concat([log, pl.DataFrame({"customer": [-1, -1], "product": ["odd", "rare"]})])
    assert cobuy.segments(log).row(0) == (-1, 0, "No segment")
    summary = cobuy.segments(log, summary=True)
    assert summary["size"].sum() == 1001
    assert summary["segment"].to_list() == [1, 2, 3, 4, 0]
    for _, label, _, offers in summary[:4].rows():
        assert len({name.split("-")[0] for name in label.split(", ")} - {"hit"}) == 1
        assert "hit" not in label
        assert offers[:3] == label[:3] and not {*offers.split(", ")} & {*label.split(", ")}


@pytest.mark.parametrize("groups", [1, 4, 10, 25])
def test_about_as_many_groups_as_asked(groups):
    found = cobuy.segments(cobuy.generate(3000), groups)["segment"].max()
    assert abs(found - groups) <= groups / 4


def test_neither_threads_nor_row_order_matter():
    log = cobuy.generate(1500)
    shuffled = log.sample(fraction=1, shuffle=True, seed=1)
    assert cobuy.segments(log, threads=1).equals(cobuy.segments(shuffled, threads=3))


def test_groups_of_equal_baskets():
    shop = {at: [f"{at % 3}a", f"{at % 3}b", "bag"] for at in range(90)}
    assert cobuy.segments(shop)["segment"].to_list() == [1, 2, 3] * 30


@given(shops)
def test_everyone_is_listed_and_members_share_a_product(shop):
    found = cobuy.segments(shop)
    assert sorted(found["customer"]) == sorted(shop)
    for (_,), members in found.filter(pl.col("segment") > 0).group_by("segment"):
        assert members.height > 1
        assert all(shop[customer] for customer in members["customer"])


@pytest.mark.slow
def test_online_retail(data):
    summary = cobuy.segments(data / "online_retail.csv.gz", summary=True)
    assert 5 <= summary["segment"].max() <= 30
    assert summary["size"].max() < summary["size"].sum() / 2
    assert any(label.count("REGENCY") == 3 for label in summary["label"])
