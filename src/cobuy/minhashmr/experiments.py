"""The thesis's grid of experiments, with the accuracy that it never measured."""

import logging
import os
import tempfile
import time
from dataclasses import replace
from fractions import Fraction
from itertools import product
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import polars as pl

from cobuy.engines.threads import thread_count
from cobuy.errors import need_extra
from cobuy.inputs import read
from cobuy.minhashmr.steps import run
from cobuy.options import ReadOptions
from cobuy.purchases import Purchases
from cobuy.search.join import exact_join
from cobuy.search.thresholds import bar_for
from cobuy.sketches.agreement import minhash_join
from cobuy.sketches.families import Family, Seeded
from cobuy.thesis.parameters import draw, params
from cobuy.writing.files import replacing, write

FEW_RECORDS, PERCENTS, HASHES = 100, range(20, 100, 10), (50, 100, 150, 200)
MAPPERS, REDUCERS = (1, 2, 3), (1, 2, 4)


def experiment(
    source: Any,
    output: str | os.PathLike[str],
    *,
    seed: int = 0,
    threads: int | None = None,
    **reading: Unpack[ReadOptions],
) -> pl.DataFrame:
    """Write accuracy.csv, parallelism.csv and a plot for each size. Returns the first."""
    need_extra("report", "Plotting", "matplotlib")
    threads = thread_count(threads)
    whole = _numbered(read(source, threads=threads, **reading))
    Path(output).mkdir(parents=True, exist_ok=True)
    customers = len(whole.customers)
    shops = [
        whole.of_customers(np.arange(n)) for n in sorted({min(FEW_RECORDS, customers), customers})
    ]
    parallelism = pl.concat(_parallelism(shop, seed, threads) for shop in shops)
    accuracy = pl.concat(_accuracy(shop, seed, threads) for shop in shops)
    write(parallelism, Path(output, "parallelism.csv"))
    write(accuracy, Path(output, "accuracy.csv"))
    for (records,), own in accuracy.group_by("records"):
        _plot(own, Path(output, f"records-{records}.png"))
    return accuracy


def _numbered(shop: Purchases) -> Purchases:
    """The thesis's functions work on numbers: the products' own, if they have them."""
    numbers = shop.products.cast(pl.String).cast(pl.UInt32, strict=False)
    if numbers.has_nulls() or not numbers.is_unique().all() or (numbers > 10**9).any():
        numbers = pl.Series(np.arange(len(numbers)))
    customers = pl.Series(np.arange(1, len(shop.customers) + 1))
    return replace(shop, customers=customers, products=numbers.cast(pl.Int64), names=None)


def _parallelism(shop: Purchases, seed: int, threads: int) -> pl.DataFrame:
    """Whole runs at 100 functions and 50%, with their output written."""
    baskets = shop.to_frame().group_by("customer", maintain_order=True).agg("product")
    products = pl.col("product").cast(pl.List(pl.String)).list.join(" ")
    lines, rows = baskets.select(pl.format("{} {}", "customer", products)), []
    with tempfile.TemporaryDirectory() as folder:
        lines.write_csv(Path(folder, "datafile.txt"), include_header=False)
        params(folder, seed=seed)
        run(folder, threads=threads)  # loads the kernels
        for mappers, reducers in product(MAPPERS, REDUCERS):
            began = time.perf_counter()
            pairs = run(folder, mappers, reducers, threads=threads)
            rows.append(
                (len(shop.customers), mappers, reducers, pairs, time.perf_counter() - began)
            )
    return pl.DataFrame(rows, ["records", "mappers", "reducers", "pairs", "seconds"], orient="row")


def _accuracy(shop: Purchases, seed: int, threads: int) -> pl.DataFrame:
    bought, rows = shop.to_frame(), []
    families: list[tuple[str, int, Family]] = [
        ("thesis", hashes, draw(bought, hashes, 50, False, seed).family) for hashes in HASHES
    ]
    families.append(("cobuy", 100, Seeded(100, seed)))
    for percent in PERCENTS:
        logging.getLogger("cobuy").info("%d records at %d%%.", len(shop.customers), percent)
        true_pairs = exact_join(shop, bar_for(f"{percent}%", "jaccard"), threads).count(threads)
        for name, hashes, family in families:
            cell = {"records": len(shop.customers), "family": name, "hashes": hashes}
            measured = _against_exact(shop, family, percent, true_pairs, threads)
            rows.append(cell | {"threshold": percent, "true_pairs": true_pairs} | measured)
    return pl.DataFrame(rows)


def _against_exact(
    shop: Purchases, family: Family, percent: int, true_pairs: int, threads: int
) -> dict[str, float]:
    began, sizes = time.perf_counter(), np.diff(shop.starts, prepend=0)
    values = family.hasher(shop.products).all_minima(shop.starts, shop.bought, threads)
    join = minhash_join(shop.customers, values, family, Fraction(percent, 100), threads, shop)
    found, right, error = 0, 0, 0.0
    for batch in join.table(threads):
        a, b, estimate, shared = (column.to_numpy() for column in batch)
        union = sizes[a] + sizes[b] - shared
        found += batch.height
        right += int(np.count_nonzero(shared * 100 >= union * percent))
        error += float(np.abs(estimate - shared / union).sum())
    return {
        "pairs": found,
        "precision": right / found if found else np.nan,
        "recall": right / true_pairs if true_pairs else np.nan,
        "estimate_error": error / found if found else np.nan,
        "seconds": time.perf_counter() - began,
    }


def _plot(results: pl.DataFrame, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((11, 3), layout="constrained")
    figure.suptitle(f"MinHash against the exact join, {results['records'][0]:,} records")
    for axes, figure_of in zip(
        figure.subplots(1, 4), ("seconds", "precision", "recall", "estimate_error"), strict=True
    ):
        for (family, hashes), line in results.group_by("family", "hashes", maintain_order=True):
            style = "-" if family == "thesis" else "k--"
            axes.plot(line["threshold"], line[figure_of], style, label=f"{hashes}, {family}'s")
        axes.set(title=figure_of.replace("_", " "), xlabel="threshold, %", ylim=(0, None))
    figure.axes[0].legend(title="hash functions", fontsize="small")
    with replacing(path) as file:
        figure.savefig(file, format="png", dpi=100)
