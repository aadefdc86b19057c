"""What the page's search box knows of some customers."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from cobuy.hashes import sample_of
from cobuy.kernels.arrays import Array
from cobuy.kernels.measures import JACCARD
from cobuy.model import Model
from cobuy.purchases import Purchases
from cobuy.questions import Similar
from cobuy.search.probes import probes_of

MOST_CUSTOMERS = 5000
_PURCHASES, _NEIGHBOURS, _OFFERS = 100, 5, 5
_LETTERS = np.array(list("BDGHJLMPQRSTVWXZ"))
_REASON = r"(?s)^(?<opening>.*?(?:tied to you by |with your |$))(?<tie>.*)$"


def lookup(
    shop: Purchases, segment: Array, show_ids: bool, seed: int, threads: int
) -> dict[str, Any]:
    """Rows of numbers, which are places in `texts` and in `people`."""
    shown = sample_of(shop.customers, MOST_CUSTOMERS)
    shown = np.sort(shown) if show_ids else shown
    # With places for ids, no id can reach the page by the way of a table.
    bare = replace(shop, customers=pl.Series(np.arange(len(shop.customers))))
    block = Similar(_NEIGHBOURS, JACCARD).index(bare, threads)
    near = block.answer(probes_of(bare.customers, block.distinct, shown), threads).collect()
    model = replace(Model.of(shop, None, seed, threads), purchases=bare)
    offers = model.recommend(_OFFERS, customer=shown.tolist()) if len(shown) else model.recommend()
    offers = offers.select(
        "customer", text=_label(offers), reason=pl.col("reason").str.extract_groups(_REASON)
    ).unnest("reason")
    bought = bare.of_customers(shown).to_frame()
    bought = bought.sort("date", descending=True, maintain_order=True) if shop.has_dates else bought
    bought = bought.select("customer", text=_label(bought)).group_by("customer").head(_PURCHASES)

    others = np.setdiff1d(near["similar_customer"].to_numpy(), shown)
    people = np.concatenate([shown, others[sample_of(shop.customers.gather(others), len(others))]])
    places = np.zeros(len(shop.customers), np.int64)
    places[people] = np.arange(len(people))
    texts = pl.concat([bought["text"], *offers.drop("customer")]).unique().sort()

    def lists(frame: pl.DataFrame, *columns: pl.Expr) -> list[Any]:
        rows = frame.select("customer", row=pl.concat_list(columns) if columns[1:] else columns[0])
        wanted = pl.DataFrame({"customer": shown})
        joined = wanted.join(
            rows.group_by("customer").agg("row"), "customer", "left", maintain_order="left"
        )
        return joined["row"].fill_null([]).to_list()

    def coded(*names: str) -> list[pl.Expr]:
        return [pl.lit(texts).search_sorted(pl.col(name)) for name in names]

    names = shop.customers.gather(people).cast(pl.String) if show_ids else _aliases(len(people))
    return {
        "texts": texts.to_list(),
        "people": names.to_list(),
        "segments": (segment[people] + 1).tolist(),
        "sizes": np.diff(shop.starts)[shown].tolist(),
        "bought": lists(bought, *coded("text")),
        "near": lists(
            near,
            pl.lit(pl.Series(places)).gather("similar_customer"),
            (100 * pl.col("similarity")).round().cast(pl.Int64),
            pl.col("shared"),
        ),
        "offers": lists(offers, *coded("text", "opening", "tie")),
    }


def _label(frame: pl.DataFrame) -> pl.Expr:
    ids = pl.col("product").cast(pl.String)
    return pl.coalesce("name", ids) if "name" in frame.columns else ids


def _aliases(count: int) -> pl.Series:
    """Letters only, so that nobody takes one for a customer number."""
    shifts = 4 * np.arange(4)
    # An odd factor shuffles the numbers below 2¹⁶, so that aliases look unlike each other.
    digits = ((np.arange(count)[:, None] + 1) * 40503 >> shifts) & 15
    return "Customer " + pl.Series(_LETTERS[digits].view("U4").ravel(), dtype=pl.String)
