"""Exact searches, the whole command and reading."""

import os
import subprocess
import sys
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import cobuy
from common import HERE, RETAIL, SCRATCH, Contender, Job, data, matrix, peer, purchases


def pair_digest(a: np.ndarray, b: np.ndarray, *_: Any) -> list[float]:
    """The number of pairs, and a hash of them that ignores their order."""
    a, b = a.astype(np.int64), b.astype(np.int64)
    keys = pl.Series(np.minimum(a, b) << 32 | np.maximum(a, b))
    return [len(keys), int((keys.hash() % 1_000_003).sum())]


def table_digest(table: pl.DataFrame) -> list[float]:
    """Baskets are numbered from 1, and a matrix's rows from 0."""
    return pair_digest(table["customer_a"].to_numpy() - 1, table["customer_b"].to_numpy() - 1)


def pairs_job(name: str, threshold: str, peers: str) -> Job:
    t = Fraction(threshold)

    def matrix_and_k() -> Any:
        found = cobuy.pairs(purchases(name), t)
        partners = pl.concat([found["customer_a"], found["customer_b"]]).unique_counts().max()
        os.environ["MOST_PARTNERS"] = str(partners)
        return matrix(name)

    functions = {
        "SciPy": "scipy_pairs",
        "DuckDB": "duckdb_pairs",
        "similaripy": "similaripy_pairs",
        "SetSimilaritySearch": "set_similarity_search_pairs",
    }
    ours = Contender(partial(purchases, name), partial(cobuy.pairs, threshold=t), table_digest)
    others = {
        label: Contender(
            matrix_and_k if label == "similaripy" else partial(matrix, name),
            peer(functions[label], t),
            lambda found: pair_digest(*found),
        )
        for label in peers.split()
    }
    return Job(f"Pairs at {threshold}, {name}", {"cobuy": ours, **others})


def top_job(name: str, k: int) -> Job:
    """By cosine, which the fastest peers are limited to. They also find each customer itself."""
    ours = Contender(
        partial(purchases, name),
        partial(cobuy.similar, k=k, measure="cosine"),
        lambda table: [table.height, table["similarity"].sum()],
    )
    others = {
        label: Contender(
            partial(matrix, name),
            peer(f"{label}_top", k),
            lambda top: [top.nnz - top.shape[0], top.data.sum(dtype=float) - top.shape[0]],
        )
        for label in ("sp_matmul_rs", "sparse_dot_topn")
    }
    return Job(f"Top {k} for everyone, {name}", {"cobuy": ours, **others}, tolerance=1e-6)


def recommend_job(name: str) -> Job:
    contenders = {
        "cobuy": Contender(partial(purchases, name), cobuy.recommend, lambda table: [table.height]),
        "implicit ALS": Contender(
            partial(matrix, name), peer("als_top", 10), lambda top: [top.size]
        ),
    }
    return Job(f"Fit and top 10 for everyone, {name}", contenders)


def command_job(name: str, threshold: str) -> Job:
    target = SCRATCH / "pairs.parquet"

    def contender(arguments: Callable[[], list[Any]]) -> Contender:
        return Contender(
            lambda: [sys.executable, *arguments(), target],
            partial(subprocess.run, check=True, capture_output=True),
            lambda _: table_digest(pl.read_parquet(target)),
        )

    contenders = {
        "cobuy": contender(lambda: ["-m", "cobuy", "pairs", data(name), "-t", threshold, "-o"]),
        "SciPy script": contender(lambda: [HERE / "scipy_script.py", data(name), threshold]),
    }
    return Job(f"Whole command at {threshold}, {name} to Parquet", contenders)


def report_job(name: str) -> Job:
    target = SCRATCH / "report.html"

    def prepare() -> list[Any]:
        purchases(name)
        source = SCRATCH / f"{name}.parquet" if " x " in name else data(name)
        return [sys.executable, "-m", "cobuy", "report", source, "-o", target]

    run = partial(subprocess.run, check=True, capture_output=True)
    ours = Contender(prepare, run, lambda _: [1], lambda _: f"{target.stat().st_size:,} bytes")
    return Job(f"Whole command: report, {name}", {"cobuy": ours})


def read_job(rows: int, suffix: str, shuffled: bool = False) -> Job:
    """Polars only loads the columns, so it is a floor and no rival."""
    order = "shuffled" if shuffled else "by customer"
    path = SCRATCH / f"log-{rows}-{order}{suffix}"

    def prepare() -> Path:
        if not path.exists():
            log = cobuy.generate(rows // 10, 50_000)
            cobuy.write(log.sample(fraction=1, shuffle=True, seed=0) if shuffled else log, path)
        return path

    load = pl.read_csv if suffix == ".csv" else pl.read_parquet
    contenders = {
        "cobuy": Contender(prepare, cobuy.read, lambda read: [len(read)]),
        "Polars, load only": Contender(prepare, load, lambda table: [len(table)]),
    }
    return Job(f"Read {rows:,} rows of {suffix}, {order}", contenders)


THREADS = "threads-math-sx.dat.gz"
JOBS = {
    "pairs-0.8": pairs_job(RETAIL, "0.8", "SciPy DuckDB similaripy SetSimilaritySearch"),
    "pairs-0.5": pairs_job(RETAIL, "0.5", "SciPy DuckDB similaripy"),
    "pairs-0.3": pairs_job(RETAIL, "0.3", "SciPy similaripy"),
    "pairs-threads": pairs_job(THREADS, "0.5", "SciPy DuckDB"),
    "top-20": top_job(RETAIL, 20),
    "recommend-retail": recommend_job(RETAIL),
    "recommend-gowalla": recommend_job("gowalla_train.txt.gz"),
    "command": command_job(RETAIL, "0.5"),
    "report": report_job("online_retail.csv.gz"),
    "report-tenfold": report_job("43000 x 3700 x 60"),
    "report-million": report_job("1000000 x 50000 x 10"),
    "read-csv-small": read_job(1_000_000, ".csv"),
    "read-csv": read_job(10_000_000, ".csv"),
    "read-csv-shuffled": read_job(10_000_000, ".csv", shuffled=True),
    "read-parquet": read_job(10_000_000, ".parquet"),
}
