"""Communities in the graph of nearest neighbours, by the Leiden method (Traag et al., 2019)."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
from graspologic_native import leiden_csr
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from cobuy.kernels.arrays import Array, starts_of
from cobuy.kernels.measures import JACCARD
from cobuy.purchases import Purchases
from cobuy.search.neighbours import exact_search, similar_table
from cobuy.search.probes import probes_of
from cobuy.search.sets import collapse, distinct_sets, number_items

NOWHERE = -1
_NEIGHBOURS, _MOST_TWINS, _HANDFUL, _MOST_UNASKED, _TRIES = 20, 4, 15, 30, 10
_LEAST_SHARE, _COARSE, _DISTINCT = 0.005, 0.3, 0.85


def communities(shop: Purchases, wanted: int | None, seed: int, threads: int) -> Array:
    """Each customer's community, numbered from 0, or NOWHERE for those in a tiny one."""
    baskets = collapse(shop.starts, shop.bought, by_last=False)
    # Among many equal baskets, each would have only its twins for neighbours.
    sizes, starts = np.diff(baskets.members.starts), baskets.members.starts
    taken = np.minimum(sizes, _MOST_TWINS)
    firsts = starts_of(taken)
    nodes = baskets.members.customers[
        np.arange(firsts[-1]) + np.repeat((starts - firsts)[:-1], taken)
    ]
    copies, graph = np.repeat(sizes / taken, taken), _graph(shop, nodes, threads)
    least = max(2, len(shop.customers) * min(_LEAST_SHARE, 0.2 / (wanted or 1)))
    islands = connected_components(graph, directed=False)[1]
    # No resolution merges islands, so tiny ones would only upset the count.
    kept = np.flatnonzero(np.bincount(islands, copies)[islands] >= least)
    labels = np.full(len(copies), NOWHERE)
    if len(kept):
        found = _search(graph[kept][:, kept], copies[kept], least, wanted, seed)
        sizes = np.bincount(found, copies[kept])
        largest = np.argsort(-sizes, kind="stable")[: 2 * wanted if wanted else _MOST_UNASKED]
        largest = largest[sizes[largest] >= least]
        numbers = np.full(len(sizes), NOWHERE)
        numbers[largest] = np.arange(len(largest))
        labels[kept] = numbers[found]
    return np.asarray(labels[firsts[baskets.of_customer]])


def _graph(shop: Purchases, chosen: Array, threads: int) -> sparse.csr_array:
    count, items = len(chosen), number_items(shop.buyers(), len(shop.customers))
    nodes = replace(shop.of_customers(chosen), customers=pl.Series(np.arange(count)))
    distinct, k = distinct_sets(nodes, threads, items), min(_NEIGHBOURS, math.isqrt(count) + 1)
    probes = probes_of(nodes.customers, distinct, np.arange(count))
    edges = similar_table(nodes.customers, probes, exact_search(distinct, JACCARD, k), threads)
    own, _, other, weight, _ = (column.to_numpy() for column in edges.collect())
    graph = sparse.csr_array((weight, (own, other)), (count, count))
    return (graph + graph.T).tocsr()


def _search(
    graph: sparse.csr_array, copies: Array, least: float, wanted: int | None, seed: int
) -> Array:
    arrays = (graph.indptr.astype(np.int64), graph.indices.astype(np.int32), graph.data)

    @cache
    def at(resolution: float) -> tuple[Array, float]:
        """The labels, and how many communities they make. A tiny one counts in part."""
        found = leiden_csr(*arrays, len(copies), resolution, iterations=2, seed=seed % 2**64)[1]
        labels = np.empty(len(copies), np.int64)
        labels[list(found)] = list(found.values())
        return labels, np.minimum(np.bincount(labels, copies) / least, 1).sum()

    if wanted is None:
        # The usual resolution can cut large, distinct groups into pieces.
        usual, coarse = (_separation(graph, at(each)[0]) for each in (1.0, _COARSE))
        labels, count = at(_COARSE if coarse >= max(_DISTINCT, usual + 0.04) else 1.0)
        if count <= _MOST_UNASKED:
            return labels
    goal, resolution, low, high, tried = wanted or _HANDFUL, 1.0, 0.0, math.inf, []
    for _ in range(_TRIES):
        tried.append(resolution)
        if abs(miss := at(resolution)[1] - goal) <= max(0.5, goal / (10 if wanted else 4)):
            break
        low, high = (low, resolution) if miss > 0 else (resolution, high)
        if low and high < math.inf:
            resolution = math.sqrt(low * high)
        else:
            resolution *= (goal / (goal + miss)) ** 1.5 * (0.7 if miss > 0 else 1.4)
    return min(map(at, tried), key=lambda each: abs(math.log(each[1] / goal)))[0]


def _separation(graph: sparse.csr_array, labels: Array) -> float:
    """1 if all edges stay inside their community, and 0 if no more do than by chance."""
    edges = graph.tocoo()
    inside = edges.data[labels[edges.row] == labels[edges.col]].sum() / edges.data.sum()
    chance = np.square(np.bincount(labels[edges.row], edges.data) / edges.data.sum()).sum()
    return float((inside - chance) / (1 - chance)) if chance < 0.6 else 0.0
