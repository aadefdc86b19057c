"""A shop that is spread over a cluster, and the little of it that the driver learns."""

import contextlib
import logging
import uuid
import weakref
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from pyspark import StorageLevel
from pyspark.sql import DataFrame

from cobuy.engines.choice import Cluster
from cobuy.errors import CobuyError
from cobuy.hashes import sample_of
from cobuy.ids import Ids, find, listed
from cobuy.inputs import read
from cobuy.merging import all_of, merged, places_in
from cobuy.options import ReadOptions, is_shared
from cobuy.purchases import NO_DAY, Account, Purchases
from cobuy.reading.assembly import usual_names
from cobuy.reading.reader import check_options
from cobuy.recommending.catalogue import Sales
from cobuy.spark import parcels
from cobuy.spark.reading import read_parts
from cobuy.spark.session import cores, session_for

_PART_PURCHASES = 1_000_000


class Parts:
    def __init__(self, source: Any, cluster: Cluster, options: ReadOptions) -> None:
        check_options(options)
        self.lazy, self.limit = isinstance(source, DataFrame), cluster.block_purchases
        paths = list(source) if isinstance(source, list | tuple) else [source]
        shared = self.lazy or (bool(paths) and all(map(is_shared, paths)))
        shop = None if shared else read(source, **options)
        self.spark = session_for(source, cluster)
        self.cores = cores(self.spark)
        if shop is None:
            # The mark keeps Spark from taking another call's cache for this one's.
            mark, parts = (
                uuid.uuid4(),
                read_parts(self.spark, source if self.lazy else paths, options),
            )
            self.frame = parts.where(parts["key"].cast("string") != mark.hex).persist(
                StorageLevel.DISK_ONLY
            )
            weakref.finalize(self, _release, self.frame).atexit = False
            facts = self.ask(_Facts.of)
        else:
            shares = np.array_split(
                np.arange(len(shop.customers)), len(shop) // _PART_PURCHASES + 1
            )
            self.frame = parcels.from_driver(self.spark, enumerate(map(shop.of_customers, shares)))
            facts = [_Facts.of(shop)]
        self._count = len(facts) if shop is None else 1
        self.customers, self.purchases = (
            sum(f.customers for f in facts),
            sum(f.purchases for f in facts),
        )
        if shop is None:
            _report([f.account for f in facts], self.customers, self.purchases)
        self.id_type = facts[0].id_type
        self._today = max(f.today for f in facts)
        self.date_problem = next(filter(None, (f.date_problem for f in facts)), None)

    def ask[Result](self, question: Callable[[Purchases], Result]) -> list[Result]:
        return parcels.collected(
            parcels.each(self.frame, lambda key, part: [(key, question(part))])
        )

    def sample(self, count: int, catalogue: Purchases | None = None) -> Purchases:
        """As `sample_of` would choose from everyone, but in order of id."""
        share = min(count, 2 * count // self._count + 100)  # far more than chance gives one part
        few = merged(
            self.ask(lambda part: part.of_customers(sample_of(part.customers, share))), catalogue
        )
        return few.of_customers(np.sort(sample_of(few.customers, count)))

    def catalogue(self) -> tuple[Purchases, Sales]:
        """All products with their names, in a shop without customers, and how they sell."""
        today = self._today

        def products(part: Purchases) -> tuple[Purchases, Sales]:
            return part.of_customers(np.arange(0)), Sales.of(
                replace(part, date_problem=None), today
            )

        found = self.ask(products)
        shop = merged([part for part, _ in found])
        counts = [part.account.names for part, _ in found if part.account.names is not None]
        size = len(shop.products)
        buyers, recent = (
            np.zeros(size, np.int64),
            {life: np.zeros(size) for _, sales in found for life in sales.recent},
        )
        for part, sales in found:
            places = places_in(shop.products, part.products)
            buyers[places] += sales.buyers
            for life, values in sales.recent.items():
                recent[life][places] += values
        names = usual_names(pl.concat(counts), shop.products) if counts else found[0][0].names
        return replace(shop, names=names), Sales(self.customers, buyers, recent)

    def known_customers(self, wanted: Ids) -> pl.Series:
        wanted = [wanted] if isinstance(wanted, str | int) else list(wanted)
        some = all_of(
            self.ask(
                lambda part: part.customers[
                    [*find(part.customers, wanted)[0], *range(min(3, len(part.customers)))]
                ]
            )
        )
        places, missing = find(some, wanted)
        if missing:
            raise CobuyError(
                f"Unknown customer {listed(missing)}. Ids here look like {listed(some[:3])}."
            )
        return some.gather(places)


@dataclass(frozen=True)
class _Facts:
    customers: int
    purchases: int
    id_type: pl.DataType
    today: int
    date_problem: str | None
    account: Account

    @staticmethod
    def of(part: Purchases) -> _Facts:
        today = NO_DAY if part.last_days is None else int(part.last_days.max(initial=NO_DAY))
        account = replace(part.account, names=None, taken=part.account.taken[:1])
        return _Facts(
            len(part.customers), len(part), part.customers.dtype, today, part.date_problem, account
        )


def _report(accounts: list[Account], customers: int, purchases: int) -> None:
    whole = Account(accounts[0].taken if accounts else ["the input"], sum(a.rows for a in accounts))
    for reason, rows in (skip for account in accounts for skip in account.skipped.items()):
        whole.skip(reason, rows)
    whole.refuse_if_unused()
    logging.getLogger("cobuy").info("%s", whole.summary(customers, purchases))


def _release(frame: DataFrame) -> None:
    with contextlib.suppress(Exception):  # the session may have been stopped
        frame.unpersist()
