"""What all jobs of the benchmark are made of."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import cobuy

HERE = Path(__file__).parent
SCRATCH = HERE.parent / "build" / "benchmarks"
RETAIL = "retail.dat.gz"


@dataclass(frozen=True)
class Contender:
    prepare: Callable[[], Any]  # not timed
    run: Callable[[Any], Any]
    digest: Callable[[Any], list[float]]  # what must agree with cobuy's
    remark: Callable[[Any], str] | None = None  # for an answer that need not agree


@dataclass(frozen=True)
class Job:
    title: str
    contenders: dict[str, Contender]  # cobuy first
    tolerance: float = 0.0


def data(name: str) -> Path:
    return Path(os.environ["COBUY_DATA"]) / name


def purchases(name: str) -> cobuy.Purchases:
    """A public data set, or "CUSTOMERS x PRODUCTS x MEAN SIZE" for a generated shop."""
    if " x " not in name:
        return cobuy.read(data(name))
    path = SCRATCH / f"{name}.parquet"
    if not path.exists():
        SCRATCH.mkdir(parents=True, exist_ok=True)
        cobuy.write(cobuy.generate(*map(int, name.split(" x "))), path)
    return cobuy.read(path)


def as_matrix(shop: cobuy.Purchases) -> Any:
    from scipy import sparse

    ones, shape = np.ones(len(shop), np.float32), (len(shop.customers), len(shop.products))
    return sparse.csr_matrix((ones, shop.bought, shop.starts), shape)


def matrix(name: str) -> Any:
    return as_matrix(purchases(name))


def peer(function: str, *arguments: Any) -> Callable[[Any], Any]:
    def run(prepared: Any) -> Any:
        import peers

        return getattr(peers, function)(prepared, *arguments)

    return run
