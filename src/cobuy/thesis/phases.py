"""What a mapper makes of its fragment, and a reducer of its pairs."""

import polars as pl

from cobuy.kernels.arrays import Array
from cobuy.reading.reader import from_frame
from cobuy.thesis.datafile import parse_purchases
from cobuy.thesis.parameters import Parameters


def map_fragment(lines: pl.DataFrame, parameters: Parameters, name: str) -> tuple[pl.Series, Array]:
    bought = from_frame(parse_purchases(lines, name), threads=1)
    hasher = parameters.family.hasher(bought.products)
    return bought.customers, hasher.minima(bought.starts, bought.bought)


def output_lines(pairs: pl.DataFrame, parameters: Parameters) -> pl.Series:
    hashes, percent = parameters.hashes, parameters.percent
    endings = pl.Series([f"\t{agree / hashes} {percent / 100}" for agree in range(hashes + 1)])
    ending = endings.gather((pairs["similarity"] * hashes).round().cast(pl.UInt32))
    line = pl.format(f"{percent},{{}};{{}}{{}}", "customer_a", "customer_b", pl.lit(ending))
    return pairs.select(line=line).to_series()
