"""Each job's way in: from a caller's source to a result, with Spark's errors in one line."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl

from cobuy.engines.choice import Cluster
from cobuy.engines.threads import thread_count
from cobuy.errors import CobuyError
from cobuy.fuzzy.costs import SAMPLE
from cobuy.fuzzy.join import FuzzyJoin
from cobuy.hashes import sample_of
from cobuy.ids import Ids
from cobuy.kernels.measures import Bar
from cobuy.methods import Method
from cobuy.options import ReadOptions
from cobuy.questions import PlainlyRecommended, Question, Recommended, Similar
from cobuy.recommending.catalogue import SAMPLE_CUSTOMERS, study_sample
from cobuy.recommending.plain import plain_recipe
from cobuy.recommending.settings import Settings
from cobuy.recommending.tuning import learn
from cobuy.recommending.wishes import Wishes
from cobuy.search.sets import number_items
from cobuy.sketches.families import Seeded
from cobuy.sketches.signatures import Signatures
from cobuy.spark import jobs
from cobuy.spark.fuzzy import SpreadJoin
from cobuy.spark.parts import Parts
from cobuy.spark.session import plain_errors
from cobuy.table import Table

_MOST_SENT = 1e11


@plain_errors()
def pairs(source: Any, cluster: Cluster, reading: ReadOptions, bar: Bar, method: Method) -> Table:
    return jobs.pairs(Parts(source, cluster, reading), bar, method)


@plain_errors()
def signature_table(source: Any, cluster: Cluster, reading: ReadOptions, family: Seeded) -> Table:
    return jobs.signatures(Parts(source, cluster, reading), family)


def signatures(source: Any, cluster: Cluster, reading: ReadOptions, family: Seeded) -> Any:
    if not isinstance(
        made := signature_table(source, cluster, reading, family).collect(), pl.DataFrame
    ):
        return made
    values = made["signature"].cast(pl.Array(pl.UInt32, family.hashes)).to_numpy(writable=True)
    return Signatures(made["customer"], np.ascontiguousarray(values), family.seed)


def _refuse_sketches(method: Method) -> None:
    if method.name in ("lsh", "minhash"):
        raise CobuyError(f"On Spark, --method {method.name} serves only pairs.")


@plain_errors()
def similar(
    source: Any,
    cluster: Cluster,
    reading: ReadOptions,
    question: Similar,
    method: Method,
    customer: Ids | None,
    basket: Ids | None,
) -> Table:
    _refuse_sketches(method)
    parts = Parts(source, cluster, reading)
    return jobs.answers(parts, parts.catalogue()[0], question, customer, basket)


@plain_errors()
def recommend(
    source: Any,
    cluster: Cluster,
    reading: ReadOptions,
    wishes: Wishes,
    bar: Bar | None,
    given: Settings | None,
    method: Method,
) -> tuple[Table, Settings]:
    _refuse_sketches(method)
    parts = Parts(source, cluster, reading)
    catalogue, sales = parts.catalogue()
    question: Question
    if bar:
        settings = Settings()
        question = PlainlyRecommended(
            wishes.n, bar, wishes.restrict(plain_recipe(sales), catalogue)
        )
    elif parts.date_problem:
        raise CobuyError(parts.date_problem)
    else:
        needs_sample = given is None or given.links
        sample = (
            study_sample(parts.sample(SAMPLE_CUSTOMERS, catalogue)) if needs_sample else catalogue
        )
        settings, recipe = learn(sample, sales, given, method.seed, thread_count(None))
        items = number_items(sales.buyers, sales.customers)
        question = Recommended(wishes.n, settings, wishes.restrict(recipe, catalogue), items)
    shape = partial(wishes.shape, products=len(catalogue.products))
    return jobs.answers(parts, catalogue, question, wishes.customer, wishes.basket, shape), settings


@plain_errors()
def hamming(
    source: Any, cluster: Cluster, reading: ReadOptions, algorithm: str, distance: int
) -> tuple[FuzzyJoin, SpreadJoin]:
    parts = Parts(source, cluster, reading)
    catalogue, sales = parts.catalogue()
    few = parts.sample(SAMPLE, catalogue)
    sample = few.of_customers(sample_of(few.customers, SAMPLE))
    join = FuzzyJoin.of(algorithm, distance, sample, parts.customers, sales.buyers, _MOST_SENT)
    return join, SpreadJoin(parts, catalogue, join)
