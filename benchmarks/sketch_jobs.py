"""Signatures, LSH and MinHashingMR."""

import gzip
import subprocess
import sys
from fractions import Fraction
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

import cobuy
from common import RETAIL, SCRATCH, Contender, Job, data, peer, purchases

LONG = "100000 x 200000 x 200"


def signature_job(name: str) -> Job:
    """Writing the output once, on one thread, shows how near the memory's limit both are."""

    def tokens() -> tuple[np.ndarray, np.ndarray]:
        shop = purchases(name)
        return shop.products.hash().to_numpy()[shop.bought], shop.starts.astype(np.uint64)

    def fill(shop: cobuy.Purchases) -> np.ndarray:
        return np.full((len(shop.customers), 128), 1, np.uint32)

    shop = partial(purchases, name)
    contenders = {
        "cobuy": Contender(shop, cobuy.signatures, lambda made: [len(made.values)]),
        "rensa": Contender(tokens, peer("rensa_signatures", 128), lambda made: [made.len()]),
        "filling the output": Contender(shop, fill, lambda made: [len(made)]),
    }
    return Job(f"128-value signatures, {name}", contenders)


def with_near_copies(name: str) -> cobuy.Purchases:
    """Long generated sets are never alike, so every tenth gets a copy that lacks up to half."""
    log = purchases(name).to_frame().select("customer", "product")
    luck = pl.struct("customer", "product").hash() % 100
    copies = log.filter(pl.col("customer") % 10 == 0, luck >= pl.col("customer") // 10 % 50)
    return cobuy.read(pl.concat([log, copies.with_columns(-pl.col("customer"))]))


def candidate_pairs(lists: list[list[int]]) -> tuple[np.ndarray, np.ndarray]:
    a = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    b = np.fromiter(chain.from_iterable(lists), np.int64, len(a))
    return a[a < b], b[a < b]


def lsh_job(name: str, threshold: str, recall: float, peers: str) -> Job:
    t = Fraction(threshold)
    shop = partial(with_near_copies if " x " in name else purchases, name)

    def accuracy(found: Any) -> str:
        """Identical sets are left out, as nobody misses those."""
        read = shop()
        if not isinstance(found, pl.DataFrame):
            a, b = candidate_pairs(found)
            found = pl.DataFrame({"customer_a": read.customers[a], "customer_b": read.customers[b]})
        truth = cobuy.pairs(read, t)
        right = truth.join(found, ["customer_a", "customer_b"], "semi")
        hard = [(table["similarity"] < 1).sum() for table in (right, truth)]
        return f"recall {hard[0] / hard[1]:.4f}, precision {right.height / found.height:.3f}"

    def token_sets() -> list[list[str]]:
        lists = shop().to_frame().group_by("customer", maintain_order=True).agg("product")
        return lists["product"].to_list()

    def ours(method: str) -> Contender:
        run = partial(cobuy.pairs, threshold=t, method=method, recall=recall)
        return Contender(shop, run, lambda table: [table.height], accuracy)

    others = {
        label: Contender(
            token_sets,
            peer(f"{label}_pairs", t),
            lambda found: [len(candidate_pairs(found)[0])],
            accuracy,
        )
        for label in peers.split()
    }
    contenders = {"cobuy": ours("lsh"), **others, "cobuy, exact": ours("exact")}
    return Job(f"LSH pairs at {threshold} and recall {recall}, {name}", contenders)


def thesis_job() -> Job:
    folder = SCRATCH / "thesis"

    def prepare() -> list[Any]:
        folder.mkdir(exist_ok=True)
        with gzip.open(data(RETAIL), "rt") as baskets:
            lines = (f"{number} {line}" for number, line in enumerate(baskets, 1))
            (folder / "datafile.txt").write_text("".join(lines))
        cobuy.minhashmr.params(folder, 100, 50)
        return [sys.executable, "-m", "cobuy", "minhashmr", "run", folder, "--reducers", "4"]

    def lines(_: Any) -> list[float]:
        return [sum(part.read_bytes().count(b"\n") for part in folder.glob("output/part-*"))]

    ours = Contender(prepare, partial(subprocess.run, check=True, capture_output=True), lines)
    return Job("Whole command: MinHashingMR, 88,162 records, 100 functions, 50%", {"cobuy": ours})


JOBS = {
    "signatures-short": signature_job(RETAIL),
    "signatures-long": signature_job(LONG),
    "lsh": lsh_job(RETAIL, "0.5", 0.99, "rensa datasketch"),
    "thesis": thesis_job(),
} | {
    f"overtake-{size}": lsh_job(f"100000 x 200000 x {size}", "0.5", 0.95, "")
    for size in (10, 30, 100, 200)
}
