"""The jobs that recommend products."""

from typing import Any, Unpack

from cobuy.engines.threads import thread_count
from cobuy.errors import CobuyError, whole_number
from cobuy.ids import Ids
from cobuy.kernels.measures import JACCARD
from cobuy.methods import Method
from cobuy.options import ReadOptions
from cobuy.reading.id_lists import File, with_file
from cobuy.reading.reader import read
from cobuy.recommending.catalogue import Sales, restricted
from cobuy.recommending.model import Model
from cobuy.recommending.offers import offer_table, widened
from cobuy.recommending.plain import plain_polls, plain_recipe
from cobuy.recommending.settings import Given, as_settings
from cobuy.search.probes import choose_probes
from cobuy.search.sets import distinct_sets
from cobuy.search.thresholds import Threshold, bar_for, measure_code
from cobuy.table import Table


def recommend(
    source: Any,
    n: int = 10,
    *,
    customer: Ids | None = None,
    basket: Ids | None = None,
    only: Ids | None = None,
    exclude: Ids | None = None,
    only_file: File | None = None,
    exclude_file: File | None = None,
    no_fill: bool = False,
    repeat: bool = False,
    wide: bool = False,
    threshold: Threshold | None = None,
    measure: str = "jaccard",
    settings: Given | None = None,
    save_settings: File | None = None,
    method: str = "auto",
    recall: float = 0.99,
    seed: int = 0,
    threads: int | None = None,
    **reading: Unpack[ReadOptions],
) -> Table:
    """`n` products that similar customers bought: for everyone, `customer` or a new `basket`.

    Columns: customer, rank, product, score, reason, and name where products have names. `wide`
    gives one row a customer instead. Popular products complete a short list, unless `no_fill`.
    `repeat` also offers what was bought before. Without `settings`, a back-test chooses them.
    A `threshold` picks the plain rule: everyone at or above it votes with their similarity.
    `source` and `reading` are as for `cobuy.read`.
    """
    n, threads = whole_number("n", n), thread_count(threads)
    how = Method(method, measure_code(measure), None, recall, seed)
    bar = None if threshold is None else bar_for(threshold, measure)
    if not bar and how.measure != JACCARD:
        raise CobuyError(f"The measure {measure} needs a threshold, which picks the plain rule.")
    if method == "minhash" or (bar and (method == "lsh" or settings or save_settings)):
        raise CobuyError(
            "Only the default model takes settings or --method lsh, and none takes minhash."
        )
    settings = None if settings is None else as_settings(settings)
    only, exclude = with_file(only, only_file, "only"), with_file(exclude, exclude_file, "exclude")
    purchases = read(source, threads=threads, **reading)
    if bar:
        distinct = distinct_sets(purchases, threads)
        probes = choose_probes(purchases, distinct, customer, basket)
        recipe = plain_recipe(Sales.undated(purchases))
        recipe = restricted(recipe, purchases, only, exclude, False, repeat)
        table = offer_table(
            purchases, probes, plain_polls(distinct, probes, bar), recipe, n, threads
        )
    else:
        model = Model.of(purchases, settings, how, threads)
        table = model.table(n, customer, basket, only, exclude, not no_fill, repeat)
        if save_settings:
            model.settings.save(save_settings)
    return widened(table, n, purchases) if wide else table


def fit(
    source: Any,
    *,
    settings: Given | None = None,
    seed: int = 0,
    threads: int | None = None,
    **reading: Unpack[ReadOptions],
) -> Model:
    """The default model, whose `.recommend()` then answers at once."""
    threads, how = thread_count(threads), Method("auto", JACCARD, seed=seed)
    return Model.of(read(source, threads=threads, **reading), settings, how, threads)
