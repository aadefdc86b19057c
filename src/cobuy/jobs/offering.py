"""The jobs that recommend products."""

from typing import Any, Unpack

from cobuy.engines.choice import choose_engine
from cobuy.engines.threads import thread_count
from cobuy.errors import CobuyError, whole_number
from cobuy.ids import Ids
from cobuy.inputs import read
from cobuy.kernels.measures import JACCARD
from cobuy.methods import Method
from cobuy.model import Model
from cobuy.options import BatchOptions, ReadOptions
from cobuy.questions import PlainlyRecommended
from cobuy.reading.id_lists import File, with_file
from cobuy.recommending.catalogue import Sales
from cobuy.recommending.plain import plain_recipe
from cobuy.recommending.settings import Given, as_settings
from cobuy.recommending.wishes import Wishes
from cobuy.search.probes import choose_probes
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
    **options: Unpack[BatchOptions],
) -> Table:
    """`n` products that similar customers bought: for everyone, `customer` or a new `basket`.

    Columns: customer, rank, product, score, reason, and name where products have names. `wide`
    gives one row a customer instead. Popular products complete a short list, unless `no_fill`.
    `repeat` also offers what was bought before. Without `settings`, a back-test chooses them.
    A `threshold` picks the plain rule: everyone at or above it votes with their similarity.
    `options` are those of `cobuy.read` and of the engine.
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
    wishes = Wishes(n, customer, basket, only, exclude, not no_fill, repeat, wide)
    cluster, reading = choose_engine(source, options)
    if cluster:
        from cobuy.spark import entry

        table, chosen = entry.recommend(source, cluster, reading, wishes, bar, settings, how)
    elif bar:
        purchases = read(source, threads=threads, **reading)
        recipe = wishes.restrict(plain_recipe(Sales.undated(purchases)), purchases)
        block = PlainlyRecommended(n, bar, recipe).index(purchases, threads)
        probes = choose_probes(purchases, block.distinct, customer, basket)
        return wishes.shape(block.answer(probes, threads), len(purchases.products))
    else:
        purchases = read(source, threads=threads, **reading)
        search = how.search(purchases, customer is None and basket is None, threads)
        model = Model.of(purchases, settings, seed, threads, search)
        table, chosen = model.table(wishes), model.settings
    if save_settings:
        chosen.save(save_settings)
    return table


def fit(
    source: Any,
    *,
    settings: Given | None = None,
    seed: int = 0,
    threads: int | None = None,
    **reading: Unpack[ReadOptions],
) -> Model:
    """The default model, whose `.recommend()` then answers at once."""
    threads, seed = thread_count(threads), whole_number("seed", seed, least=0)
    return Model.of(read(source, threads=threads, **reading), settings, seed, threads)
