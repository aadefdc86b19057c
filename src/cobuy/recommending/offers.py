"""The table of recommendations."""

from collections.abc import Callable

import numpy as np
import polars as pl

from cobuy.engines.threads import Worker, in_order
from cobuy.kernels.arrays import Array
from cobuy.kernels.ballots import Offers, Recipe, Rows, ScoreScratch, Voters
from cobuy.kernels.nearest import Nearest
from cobuy.kernels.scoring import score_products
from cobuy.kernels.shortlist import new_shortlist
from cobuy.kernels.ties import NO_TIE, find_ties
from cobuy.purchases import Purchases
from cobuy.search.probes import Probes, ranked
from cobuy.table import Table

_ROOM = 1 << 19

# Takes (start, stop), and answers for as many of those probes as fit.
type Poll = Callable[[int, int], Voters]


def as_voters(found: Nearest, power: float) -> Voters:
    each = np.ones(len(found.customers), np.int64)
    strength = np.exp(power * np.log(found.similarity))
    return Voters(found.starts, found.customers, each, strength, True)


class Scorer:
    """One thread's means to score products."""

    def __init__(self, products: int, n: int) -> None:
        self.n = max(min(n, products), 1)
        self._scratch = ScoreScratch(
            np.zeros(products),
            np.zeros(products),
            np.zeros(products, np.uint32),
            np.empty(products + 1, np.uint32),
            np.empty(products + 1, np.uint32),
            np.zeros(products, np.int32),
            new_shortlist(products),
            np.empty((0, 0)),
            np.empty((0, 0)),
            np.empty(products + 1, np.int64),
        )

    def offers(
        self, shop: Rows, probes: Rows, rows: Array, voters: Voters, recipe: Recipe
    ) -> Offers:
        kinds = (np.uint32, np.float64, np.int64, np.int64, np.uint32)
        out = Offers(
            np.empty_like(voters.starts), *(np.empty(len(rows) * self.n, k) for k in kinds)
        )
        scratch = self._scratch._replace(
            by_voter=np.empty((4, np.diff(voters.starts).max(initial=0)))
        )
        score_products(shop, probes, rows, voters, recipe, self.n, scratch, out)
        return Offers(out.starts, *(column[: out.starts[-1]] for column in out[1:]))

    def explained(
        self, shop: Rows, probes: Rows, rows: Array, voters: Voters, recipe: Recipe
    ) -> Offers:
        out = self.offers(shop, probes, rows, voters, recipe)
        longest = (probes.starts[rows + 1] - probes.starts[rows]).max(initial=0)
        scratch = self._scratch._replace(ties=np.empty((self.n, longest)))
        find_ties(shop, probes, rows, voters, recipe, scratch, out)
        return out


def offer_schema(shop: Purchases) -> pl.Schema:
    kinds = (shop.customers.dtype, pl.Int32(), shop.products.dtype, pl.Float64(), pl.String())
    schema = dict(zip(("customer", "rank", "product", "score", "reason"), kinds, strict=True))
    return pl.Schema(schema | ({} if shop.names is None else {"name": pl.String()}))


def offer_table(
    shop: Purchases,
    probes: Probes,
    new_poll: Callable[[], Poll],
    recipe: Recipe,
    n: int,
    threads: int,
) -> Table:
    labels, voting, ids = shop.labels(), Rows(shop.starts, shop.bought), probes.ids
    own, rows = voting, probes.customers
    if probes.basket is not None:
        own, rows = Rows(np.array([0, len(probes.basket)]), probes.basket), np.zeros(1, np.int64)

    def new_worker() -> Worker[pl.DataFrame]:
        poll, scorer = new_poll(), Scorer(len(shop.products), n)

        def work(start: int, stop: int) -> tuple[int, pl.DataFrame]:
            voters = poll(start, min(stop, start + 1 + _ROOM // scorer.n))
            stop = start + len(voters.starts) - 1
            out = scorer.explained(voting, own, rows[start:stop], voters, recipe)
            columns = ranked(ids, start, out.starts) | {
                "product": shop.products.gather(out.products),
                "score": pl.Series(out.scores),
                "reason": _reasons(out, labels, shop.has_dates),
            }
            if shop.names is not None:
                columns["name"] = shop.names.gather(out.products)
            return stop, pl.DataFrame(columns)

        return work

    return Table(
        offer_schema(shop),
        lambda: in_order(new_worker, len(rows), threads, "Recommending"),
        how_to_shrink="Ask for fewer products with -n.",
    )


def opening(buyers: int, among: int, filler: bool, again: bool, dated: bool) -> str:
    """A reason, up to the customer's own product that ends it, if one does."""
    if filler:
        return "A popular product " + ("right now" if dated else "in this shop")
    some = (
        f"{buyers} of your {among} most similar customers"
        if among > 1
        else "Your most similar customer"
    )
    if again:
        return "You bought this before" + (
            f", as did {some[0].lower()}{some[1:]}" if buyers else ""
        )
    return f"{some} bought this, tied to you by " if buyers else "Often bought with your "


def _reasons(offers: Offers, labels: pl.Series, dated: bool) -> pl.Series:
    """Each distinct opening is made once."""
    again, filler = offers.ties == offers.products, offers.scores == 0
    keys, places = np.unique(
        offers.neighbours << 32 | offers.buyers << 2 | filler << 1 | again, return_inverse=True
    )
    cases = [
        (key >> 2 & 0x3FFFFFFF, key >> 32, bool(key & 2), bool(key & 1)) for key in keys.tolist()
    ]
    openings = pl.Series([opening(*case, dated) for case in cases], dtype=pl.String)
    ties = pl.Series(offers.ties).set(pl.Series(again | (offers.ties == NO_TIE)), None)
    return openings.gather(places) + labels.gather(ties).fill_null("")
