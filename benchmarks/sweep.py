"""Every job on every shape, beside the fastest peer: python dev.py benchmark sweep [SHAPE...]"""

import logging
import math
import sys
import time
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
import polars as pl

import cobuy
import peers
from common import SCRATCH, as_matrix
from shapes import SHAPES

MOST_ROWS, MOST_DENSE_WORK, NEGLIGIBLE = 4e7, 2e12, 0.005
PAIRS = [("jaccard", t) for t in ("0.1", "0.3", "0.5", "0.8", "1")]
PAIRS += [("cosine", "0.6"), ("dice", "0.8"), ("overlap", "8")]
TOPS = [("cosine", 1), ("cosine", 20), ("cosine", 1000), ("jaccard", 20), ("overlap", 20)]

type Call = Callable[[], Any]
# A job, cobuy's call, the peers' calls, and a check of a peer's answer against cobuy's.
type Cell = tuple[str, Call, dict[str, Call], Callable[[Any, Any], bool]]


def same_pairs(ours: pl.DataFrame, theirs: peers.Pairs) -> bool:
    return ours.height == len(theirs[0])


def same_cosines(ours: pl.DataFrame, theirs: Any) -> bool:
    """The peers find each customer itself too."""
    total = (theirs if isinstance(theirs, np.ndarray) else theirs.data).sum(dtype=float)
    return math.isclose(ours["similarity"].sum() + theirs.shape[0], total, rel_tol=1e-4)


def cells(shop: cobuy.Purchases) -> Iterator[Cell]:
    """Peers have top k by cosine alone, so that is the rival for the other measures too."""
    matrix = as_matrix(shop)
    customers, products = matrix.shape
    dense = customers * customers * products < MOST_DENSE_WORK
    for measure, written in PAIRS:
        t = Fraction(written)
        if cobuy.count_pairs(shop, t, measure=measure) <= MOST_ROWS:
            rivals = {"SciPy": partial(peers.scipy_pairs, matrix, t, measure)}
            if dense:
                rivals["dense"] = partial(peers.dense_pairs, matrix, t, measure)
            if measure == "jaccard" and t >= 0.8 and len(shop) < 30 * customers:
                rivals["DuckDB"] = partial(peers.duckdb_pairs, matrix, t)
            ours = partial(cobuy.pairs, shop, t, measure=measure)
            yield f"{measure} {written}", ours, rivals, same_pairs
    for measure, k in TOPS:
        if customers * k <= MOST_ROWS:
            rivals = {"sp_matmul_rs": partial(peers.sp_matmul_rs_top, matrix, k)}
            if dense and customers <= 30_000:
                rivals["dense"] = partial(peers.dense_top, matrix, k)
            check = same_cosines if measure == "cosine" else lambda *_: True
            yield (
                f"{measure} top {k}",
                partial(cobuy.similar, shop, k, measure=measure),
                rivals,
                check,
            )
    tokens = shop.products.hash().to_numpy()[shop.bought], shop.starts.astype(np.uint64)
    rivals = {"rensa": partial(peers.rensa_signatures, tokens, 128)}
    yield "signatures", partial(cobuy.signatures, shop), rivals, lambda *_: True
    if customers * products < 1e10:
        rivals = {"ALS": partial(peers.als_top, matrix, 10)}
        yield "recommend", partial(cobuy.recommend, shop), rivals, lambda *_: True


def timed(call: Call) -> tuple[float, Any]:
    """The best of up to five runs, within about a second."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 0.7:
        result, began = None, time.perf_counter()
        result = call()
        times.append(time.perf_counter() - began)
    return min(times), result


def main() -> None:
    logging.getLogger("cobuy").setLevel(logging.ERROR)
    for _, ours, rivals, _ in cells(cobuy.read(cobuy.generate(3000))):  # load and compile
        for call in (ours, *rivals.values()):
            call()
    rows = []
    for shape in sys.argv[1:] or SHAPES:
        for job, ours, rivals, agree in cells(cobuy.read(SHAPES[shape]())):
            (seconds, answer), theirs = timed(ours), {}
            for name, call in rivals.items():
                theirs[name], other = timed(call)
                assert agree(answer, other), f"{name} differs on {shape}, {job}"
            peer = min(theirs, key=theirs.get)
            rows.append((shape, job, seconds, peer, theirs[peer], theirs[peer] / seconds))
            print("{:15}{:18}{:9.4f}  {:13}{:9.4f}{:8.2f}x".format(*rows[-1]), flush=True)
    columns = ["shape", "job", "seconds", "peer", "peer_seconds", "ratio"]
    table = pl.DataFrame(rows, columns, orient="row")
    SCRATCH.mkdir(parents=True, exist_ok=True)
    table.write_csv(SCRATCH / "sweep.csv")
    table = table.filter(pl.max_horizontal("seconds", "peer_seconds") > NEGLIGIBLE)
    print(f"{table.height} cells over 5 ms, median {table['ratio'].median():.1f}x. Under 2x:")
    for row in table.filter(pl.col("ratio") < 2).sort("ratio").rows():
        print("| {} | {} | {:.3f} | {} | {:.3f} | {:.2f} |".format(*row))


if __name__ == "__main__":
    main()
