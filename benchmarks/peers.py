"""Each peer's fastest known way to do a job, on all cores, from a customers x products matrix.

A join returns (a, b, similarity) with each pair once. A top-k search returns its similarities.
"""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
type Pairs = tuple[np.ndarray, np.ndarray, np.ndarray]


def _passing(measure: str, t: Fraction, shared: Any, n: Any, m: Any) -> np.ndarray:
    p, q = t.numerator, t.denominator
    if measure == "cosine":
        return (shared * q) ** 2 >= n * p * p * m
    if measure == "overlap":
        return shared >= p
    return shared * (p + q if measure == "jaccard" else 2 * q) >= (n + m) * p


def _blocked_pairs(rows: Any, sizes: np.ndarray, t: Fraction, measure: str) -> Pairs:
    """Multiply each block by only the rows that its size allows. Rows are in order of size."""
    shares = {"jaccard": t, "dice": t / (2 - t or 1), "cosine": t * t, "overlap": 0}

    def block(start: int) -> Pairs:
        stop = min(start + 1000, len(sizes))
        first = int(np.searchsorted(sizes, math.ceil(int(sizes[start]) * shares[measure])))
        # The least overlap that any pair of the block needs rules out most, and cheaply.
        overlaps = np.arange(1, max(sizes[start], math.ceil(t)) + 1)
        least = 1 + _passing(measure, t, overlaps, sizes[first], sizes[start]).argmax()
        if not sparse.issparse(rows):
            shared = rows[first:stop] @ rows[start:stop].T
            at = np.flatnonzero(shared >= np.float32(least))
            (a, b), overlap = np.divmod(at, stop - start), shared.ravel()[at]
        elif (shared := rows[first:stop] @ rows[start:stop].T.tocsr()).nnz and least > 1:
            at = np.flatnonzero(shared.data >= np.int32(least))
            a = np.searchsorted(shared.indptr, at, side="right") - 1
            b, overlap = shared.indices[at], shared.data[at]
        else:
            a = np.repeat(np.arange(stop - first, dtype=np.int32), np.diff(shared.indptr))
            b, overlap = shared.indices, shared.data
        a, b, overlap = a + first, b + start, overlap.astype(sizes.dtype, copy=False)
        keep = _passing(measure, t, overlap, sizes[a], sizes[b]) & (a < b)
        a, b, overlap = a[keep], b[keep], overlap[keep]
        return a, b, overlap / (sizes[a] + sizes[b] - overlap)

    with ThreadPoolExecutor(CORES) as pool:
        parts = list(pool.map(block, range(0, len(sizes), 1000)))
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def scipy_pairs(
    matrix: sparse.csr_matrix, t: Fraction, measure: str = "jaccard", dense: bool = False
) -> Pairs:
    order = np.argsort(np.diff(matrix.indptr), kind="stable")
    rows = matrix[order]
    sizes = np.diff(rows.indptr).astype(np.int64 if measure == "cosine" else np.int32)
    rows = rows.toarray() if dense else rows.astype(np.int32)
    a, b, similarity = _blocked_pairs(rows, sizes, t, measure)
    return order[a], order[b], similarity


def dense_pairs(matrix: sparse.csr_matrix, t: Fraction, measure: str) -> Pairs:
    with threadpool_limits(1, "blas"):
        return scipy_pairs(matrix, t, measure, dense=True)


def duckdb_pairs(matrix: sparse.csr_matrix, t: Fraction) -> Pairs:
    import duckdb
    import pyarrow as pa

    sizes, p, q = np.diff(matrix.indptr), t.numerator, t.denominator
    log = pa.table({"c": np.repeat(np.arange(len(sizes)), sizes), "p": matrix.indices})
    database = duckdb.connect()
    database.register("log", log)
    found = database.sql(f"""
        WITH rarity AS (
            SELECT p, row_number() OVER (ORDER BY count(*), p)::INT r FROM log GROUP BY p),
        sets AS MATERIALIZED (
            SELECT c::INT c, list_sort(list(r)) items, count(*)::INT n
            FROM log JOIN rarity USING (p) GROUP BY c),
        tokens AS MATERIALIZED (
            SELECT c, n, unnest(items) r, n + 1 - generate_subscripts(items, 1)::INT rest
            FROM sets),
        candidates AS (
            SELECT DISTINCT x.c a, y.c b FROM tokens x JOIN tokens y USING (r)
            WHERE x.rest * {p + q} >= 2 * x.n * {p} AND y.rest * {q} >= y.n * {p}
              AND (x.n < y.n OR (x.n = y.n AND x.c < y.c))
              AND least(x.rest, y.rest) * {p + q} >= (x.n + y.n) * {p}),
        checked AS (
            SELECT a, b, len(list_intersect(x.items, y.items)) o, x.n + y.n total
            FROM candidates JOIN sets x ON x.c = a JOIN sets y ON y.c = b)
        SELECT a, b, o / (total - o) s FROM checked WHERE o * {q} >= (total - o) * {p}
    """).fetchnumpy()
    return found["a"], found["b"], found["s"]


def similaripy_pairs(matrix: sparse.csr_matrix, t: Fraction) -> Pairs:
    """In blocks by size, as for SciPy. It sets memory aside for k a row, so k is just enough."""
    import similaripy

    order = np.argsort(np.diff(matrix.indptr), kind="stable")
    rows, parts = matrix[order], []
    sizes = np.diff(rows.indptr)
    for start in range(0, len(sizes), 4000):
        stop = start + 4000
        first = int(np.searchsorted(sizes, math.ceil(int(sizes[start]) * t)))
        found = similaripy.jaccard(
            rows[start:stop],
            rows[first:stop].T.tocsr(),
            k=int(os.environ["MOST_PARTNERS"]) + 1,
            threshold=float(t) - 1e-6,
            verbose=False,
            format_output="coo",
            num_threads=CORES,
        )
        at = np.flatnonzero(found.data)
        at = at[found.col[at] + first < found.row[at] + start]
        parts.append((order[found.row[at] + start], order[found.col[at] + first], found.data[at]))
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def set_similarity_search_pairs(matrix: sparse.csr_matrix, t: Fraction) -> Pairs:
    from SetSimilaritySearch import all_pairs

    sets = [row.tolist() for row in np.split(matrix.indices, matrix.indptr[1:-1])]
    found = np.array(list(all_pairs(sets, "jaccard", float(t) - 1e-9)))
    return found[:, 0].astype(int), found[:, 1].astype(int), found[:, 2]


def _unit_rows(matrix: sparse.csr_matrix) -> sparse.csr_matrix:
    sizes = np.diff(matrix.indptr)
    values = np.repeat(1 / np.sqrt(sizes, dtype=np.float32), sizes)
    return sparse.csr_matrix((values, matrix.indices, matrix.indptr), matrix.shape)


def sp_matmul_rs_top(matrix: sparse.csr_matrix, k: int) -> Any:
    from sp_matmul_rs import sp_matmul_topn

    rows = _unit_rows(matrix)
    return sp_matmul_topn(rows, rows.T.tocsr(), top_n=k + 1, n_threads=CORES)


def sparse_dot_topn_top(matrix: sparse.csr_matrix, k: int) -> Any:
    from sparse_dot_topn import sp_matmul_topn

    rows = _unit_rows(matrix)
    return sp_matmul_topn(rows, rows.T.tocsr(), top_n=k + 1, n_threads=CORES)


def dense_top(matrix: sparse.csr_matrix, k: int) -> np.ndarray:
    rows, k = _unit_rows(matrix).toarray(), min(k + 1, matrix.shape[0])

    def block(start: int) -> np.ndarray:
        alike = rows[start : start + 256] @ rows.T
        return np.sort(np.take_along_axis(alike, alike.argpartition(-k)[:, -k:], 1))

    with threadpool_limits(1, "blas"), ThreadPoolExecutor(CORES) as pool:
        return np.concatenate(list(pool.map(block, range(0, len(rows), 256))))


def rensa_signatures(tokens: tuple[np.ndarray, np.ndarray], hashes: int) -> Any:
    from rensa import RMinHash

    return RMinHash.digest_matrix_from_flat_token_hashes(*tokens, hashes, 0)


def rensa_pairs(sets: list[list[str]], t: Fraction) -> list[list[int]]:
    """Each set's candidates, unverified, from 25 bands of 5 rows."""
    from rensa import RMinHash, RMinHashLSH

    signatures, index = RMinHash.from_token_sets(sets, 125, 0), RMinHashLSH(float(t), 125, 25)
    index.insert_many(signatures)
    return index.query_all(signatures)


def datasketch_pairs(sets: list[list[str]], t: Fraction) -> list[list[int]]:
    from datasketch import MinHash, MinHashLSH

    signatures = MinHash.bulk([[token.encode() for token in tokens] for tokens in sets])
    index = MinHashLSH(float(t))
    with index.insertion_session() as inserting:
        for row, signature in enumerate(signatures):
            inserting.insert(row, signature, check_duplication=False)
    return [index.query(signature) for signature in signatures]


def als_top(matrix: sparse.csr_matrix, n: int) -> np.ndarray:
    """With implicit's own defaults: 100 factors and 15 iterations."""
    from implicit.als import AlternatingLeastSquares

    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares()
        model.fit(matrix, show_progress=False)
    return model.recommend(np.arange(matrix.shape[0]), matrix, n)[0]


def faiss_pairs(words: np.ndarray, distance: int, tables: int) -> Pairs:
    """Multi-index hashing. A flat index would compare all 10¹² pairs."""
    import faiss

    codes, index = (
        words.view(np.uint8).reshape(-1, 8),
        faiss.IndexBinaryMultiHash(64, tables, 64 // tables),
    )
    index.nflip = distance // tables
    index.add(codes)
    ends, distances, b = index.range_search(codes, distance + 1)
    a = np.repeat(np.arange(len(words)), np.diff(ends.astype(np.int64)))
    return a[a < b], b[a < b], distances[a < b]
