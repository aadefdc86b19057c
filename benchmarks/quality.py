"""Accuracy of cobuy and of tuned peers, on one protocol: python dev.py benchmark quality [NAME...]

Each peer's settings, and its recency step, are chosen on a split inside the training part.
"""

import sys
import time
import warnings
from collections.abc import Callable
from datetime import date, timedelta
from itertools import product

import numpy as np
import polars as pl
from implicit.als import AlternatingLeastSquares
from implicit.nearest_neighbours import BM25Recommender, CosineRecommender
from scipy import linalg, sparse
from threadpoolctl import threadpool_limits

import cobuy
from cobuy.hashes import sample_of
from cobuy.recommending.catalogue import Sales
from cobuy.recommending.evaluation import back_test, measures, outer_split
from cobuy.recommending.splits import Split, inner_split
from common import RETAIL, as_matrix, data

ONLINE, TUNING_JUDGES, EASE_PRODUCTS = "online_retail.csv.gz", 3000, 8000
type Scores = Callable[[np.ndarray], np.ndarray]


def als(matrix: sparse.csr_matrix, factors: int, penalty: float, alpha: float) -> Scores:
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(factors, penalty, alpha, iterations=10, random_state=0)
        model.fit(matrix, show_progress=False)
    return lambda rows: model.user_factors[rows] @ model.item_factors.T


def item_knn(matrix: sparse.csr_matrix, kind: type, k: int) -> Scores:
    model = kind(K=k)
    model.fit(matrix.astype(float), show_progress=False)
    links = model.similarity.astype(np.float32)
    return lambda rows: (matrix[rows] @ links).toarray()


def ease(matrix: sparse.csr_matrix, penalty: float) -> Scores:
    """On the best-selling products only, since it inverts a products x products matrix."""
    kept = np.argsort(-matrix.getnnz(axis=0))[:EASE_PRODUCTS]
    narrow = matrix[:, kept]
    gram = (narrow.T @ narrow).toarray()
    gram[np.diag_indices(len(kept))] += penalty
    weights = linalg.inv(gram, overwrite_a=True)
    weights = np.ascontiguousarray(weights / -weights.diagonal())

    def scores(rows: np.ndarray) -> np.ndarray:
        table = np.zeros((len(rows), matrix.shape[1]), np.float32)
        table[:, kept] = narrow[rows] @ weights
        return table

    return scores


PEERS = {
    "ALS": (als, [(32, 30, 5), (64, 30, 5), (64, 100, 20), (128, 30, 5), (128, 100, 20)]),
    "item-kNN": (item_knn, list(product((CosineRecommender, BM25Recommender), (20, 100, 500)))),
    "EASE": (ease, [(30,), (100,), (400,), (1500,)]),
}


def judge(split: Split, scores: Scores, steps: list[tuple[float, int]], n: int) -> list[tuple]:
    """Recall and NDCG under each recency step of (power, half-life)."""
    matrix, sales = as_matrix(split.train), Sales.of(split.train)
    factors = [(sales.trend(life) ** power).astype(np.float32) for power, life in steps]
    hits: list[list[np.ndarray]] = [[] for _ in steps]
    for first in range(0, len(split.customers), 500):
        rows = split.customers[first : first + 500]
        table = scores(rows)
        table[matrix[rows].nonzero()] = -np.inf
        for found, factor in zip(hits, factors, strict=True):
            losses = table * -factor
            top = np.argpartition(losses, n, axis=1)[:, :n]
            top = np.take_along_axis(top, np.take_along_axis(losses, top, 1).argsort(axis=1), 1)
            found.append(split.hits(np.arange(len(rows) + 1) * n, top.ravel(), n, first))
    each = [measures(np.concatenate(found), split.wanted) for found in hits]
    return [(m["recall"].mean(), m["ndcg"].mean()) for m in each]


def compare(title: str, split: Split, n: int) -> None:
    ours = back_test(split, n, None, 0, 2)
    print(f"\n{title}: recall and NDCG at {n}\n{ours.settings}")
    for name, recall, ndcg in ours.table.select("model", "recall", "ndcg").rows():
        print(f"{name:22}{recall:.4f}  {ndcg:.4f}", flush=True)
    inner = inner_split(split.train, 0)
    inner = inner.of(
        np.sort(sample_of(inner.train.customers.gather(inner.customers), TUNING_JUDGES))
    )
    steps = [(0.0, 14), *(product((0.5, 1.0), (7, 14, 28)) if split.train.has_dates else [])]
    for name, (make, grid) in PEERS.items():
        merit = {
            (settings, step): sum(result)
            for settings in grid
            for step, result in zip(
                steps, judge(inner, make(as_matrix(inner.train), *settings), steps, n), strict=True
            )
        }
        for label, allowed in {name: steps[:1], f"{name} + recency": steps[1:]}.items():
            if allowed:
                settings, step = max((key for key in merit if key[1] in allowed), key=merit.get)
                [(recall, ndcg)] = judge(split, make(as_matrix(split.train), *settings), [step], n)
                print(f"{label:22}{recall:.4f}  {ndcg:.4f}  {settings} {step}", flush=True)


def online_retail(start: date) -> Split:
    return outer_split(cobuy.read(data(ONLINE), until=start + timedelta(27)), None, start, 0)


def targeting() -> None:
    """Of the first 100 customers that each ranking picks, how many are right?"""
    split = online_retail(date(2011, 11, 12))
    shop, future = split.train, cobuy.read(data(ONLINE), since="2011-11-12").to_frame()
    sizes = pl.DataFrame({"customer": shop.customers, "size": np.diff(shop.starts)})
    busiest, log = (
        sizes.sort("size", descending=True, maintain_order=True)["customer"],
        shop.to_frame(),
    )
    results = {"audience": [], "lookalikes": []}

    def note(job: str, ranked: pl.Series, right: pl.Series) -> None:
        by_count = busiest.filter(busiest.is_in(ranked.implode()))
        results[job].append([r[:100].is_in(right.implode()).mean() for r in (ranked, by_count)])

    for item in shop.products.gather(np.argsort(-shop.buyers(), kind="stable")[:1000:5]):
        later = future.filter(product=item)["customer"]
        note("audience", cobuy.audience(shop, item)["customer"], later)
        # The list is half of a product's buyers, and the product itself is hidden.
        buyers, rest = log.filter(product=item)["customer"], log.filter(pl.col("product") != item)
        note("lookalikes", cobuy.lookalikes(rest, buyers[::2])["customer"], buyers[1::2])
    print("\nOnline Retail, 200 products: precision at 100, and that of ranking by purchase count")
    for job, pairs in results.items():
        print(f"{job:22}" + "  ".join(f"{mean:.4f}" for mean in np.mean(pairs, axis=0)))


def lsh_loss() -> None:
    """On a small catalogue with many customers, where exact search is slow."""
    log = cobuy.generate(500_000, 1000)
    hidden = pl.struct("customer", "product").hash() % 5 == 0
    shop, test = cobuy.read(log.filter(~hidden)), log.filter(hidden)
    print("\n500,000 customers and 1,000 products: seconds, and hidden purchases in the top 10")
    for options in ({}, {"method": "lsh", "recall": 0.9}, {"method": "lsh", "recall": 0.5}):
        began = time.perf_counter()
        offers = cobuy.recommend(shop, **options)
        seconds, hits = time.perf_counter() - began, test.join(offers, ["customer", "product"])
        print(f"{options!s:36}{seconds:6.1f}  {hits.height / test.height:.4f}", flush=True)


def gowalla() -> Split:
    train, test = (cobuy.read(data(f"gowalla_{part}.txt.gz")) for part in ("train", "test"))
    return outer_split(train, test, None, 0)


RUNS = {
    f"online-{start}": lambda start=start: compare(
        f"Online Retail from {start}", online_retail(start), 10
    )
    for start in (date(2011, 11, 12), date(2011, 9, 1), date(2011, 6, 1))
} | {
    "targeting": targeting,
    "lsh": lsh_loss,
    "retail": lambda: compare(RETAIL, outer_split(cobuy.read(data(RETAIL)), None, None, 0), 10),
    "gowalla": lambda: compare("Gowalla", gowalla(), 20),
}

if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="implicit")
    for name, run in RUNS.items():
        if name.startswith(tuple(sys.argv[1:]) or ""):
            run()
