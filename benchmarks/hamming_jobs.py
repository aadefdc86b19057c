"""Joins by Hamming distance."""

from functools import partial
from typing import Any

import numpy as np

import cobuy
from common import RETAIL, Contender, Job, peer, purchases
from exact_jobs import pair_digest


def fingerprints() -> np.ndarray:
    """A million, of which a tenth are copies with up to four bits flipped."""
    random = np.random.default_rng(0)
    words = random.integers(0, 2**64, 1_000_000, np.uint64)
    flips = np.uint64(1) << random.integers(0, 64, (4, 100_000), np.uint64)
    flips *= random.random(flips.shape) < 0.6
    words[:100_000] = words[-100_000:] ^ np.bitwise_xor.reduce(flips)
    return words


def digest(table: Any) -> list[float]:
    return pair_digest(table["customer_a"].to_numpy(), table["customer_b"].to_numpy())


def retail_job(distance: int, threshold: float) -> Job:
    shop, rows = partial(purchases, RETAIL), lambda table: [table.height]
    contenders = {
        "cobuy": Contender(shop, partial(cobuy.hamming, distance=distance), rows),
        f"Jaccard at {threshold}": Contender(
            shop, partial(cobuy.pairs, threshold=threshold), rows, lambda _: "other pairs"
        ),
    }
    return Job(f"Hamming distance {distance}, {RETAIL}", contenders)


JOBS = {
    "hamming-bits": Job(
        "Hamming distance 3, a million 64-bit strings",
        {"cobuy": Contender(fingerprints, partial(cobuy.hamming, distance=3), digest)}
        | {
            f"faiss, {tables} tables": Contender(
                fingerprints, peer("faiss_pairs", 3, tables), lambda found: pair_digest(*found)
            )
            for tables in (2, 4)
        },
    ),
    "hamming-1": retail_job(1, 0.5),
    "hamming-2": retail_job(2, 0.33),
}
