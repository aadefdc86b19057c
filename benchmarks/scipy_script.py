"""The script that someone would write around SciPy: BASKETS.gz THRESHOLD OUT.parquet."""

import gzip
import sys
from fractions import Fraction

import numpy as np
import polars as pl
from scipy import sparse

from peers import scipy_pairs

source, threshold, target = sys.argv[1:]
with gzip.open(source) as file:
    lines = pl.read_lines(file.read()).to_series().str.strip_chars().str.split(" ")
starts = np.concatenate([[0], lines.list.len().cum_sum()])
products = lines.explode().cast(pl.Int32).to_numpy(writable=True)
matrix = sparse.csr_matrix((np.ones(len(products), np.int32), products, starts))
a, b, similarity = scipy_pairs(matrix, Fraction(threshold))
pairs = {"customer_a": a + 1, "customer_b": b + 1, "similarity": similarity}
pl.DataFrame(pairs).write_parquet(target, compression_level=1)
