"""How pairs or neighbours are to be found: exactly, by LSH or by MinHash."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from numbers import Real

from cobuy.errors import CobuyError, whole_number
from cobuy.hashes import sample_of
from cobuy.kernels.measures import DICE, JACCARD, Bar
from cobuy.purchases import Purchases
from cobuy.questions import Search
from cobuy.search.join import Join, exact_join
from cobuy.search.neighbours import exact_search
from cobuy.sketches import lsh
from cobuy.sketches.agreement import minhash_join
from cobuy.sketches.families import Seeded
from cobuy.sketches.forest import forest_finders
from cobuy.sketches.signatures import Signatures

DEFAULT_HASHES = 128

# Takes purchases and threads.
type Joiner = Callable[[Purchases, int], Join]


@dataclass(frozen=True)
class Method:
    name: str
    measure: int
    hashes: int | None = None
    recall: float = 0.99
    seed: int = 0

    def __post_init__(self) -> None:
        if self.name not in ("auto", "exact", "lsh", "minhash"):
            raise CobuyError(f"Unknown method {self.name!r}. Choose auto, exact, lsh or minhash.")
        if self.name == "lsh" and self.measure not in (JACCARD, DICE):
            raise CobuyError("LSH serves only the measures jaccard and dice. Use --method exact.")
        if self.name == "minhash" and self.measure != JACCARD:
            raise CobuyError("MinHash estimates only the measure jaccard. Use --method exact.")
        if not isinstance(self.recall, Real) or not 0 < self.recall < 1:
            raise CobuyError(
                f"The recall must be above 0 and below 1, such as 0.99, not {self.recall}. "
                "For all pairs, use --method exact."
            )
        Seeded(
            DEFAULT_HASHES if self.hashes is None else self.hashes,
            whole_number("seed", self.seed, 0),
        )

    def joiner(self, bar: Bar, sample: Callable[[int], tuple[Purchases, int]]) -> Joiner:
        """`sample(n)` gives up to n customers by `sample_of`, and how many there are in all."""
        if self.name == "lsh":
            banding = lsh.choose_banding(*sample(lsh.SAMPLE), bar, self.recall, self.hashes)
            logging.getLogger("cobuy").info(banding.describe(bar))
            return lambda shop, threads: lsh.lsh_join(shop, bar, banding, self.seed, threads)
        if self.name == "minhash":
            return partial(_by_signatures, Seeded(self.hashes or DEFAULT_HASHES, self.seed), bar)
        return lambda shop, threads: exact_join(shop, bar, threads)

    def join(self, purchases: Purchases, bar: Bar, threads: int) -> Join:
        def sample(count: int) -> tuple[Purchases, int]:
            ids = purchases.customers
            return purchases.of_customers(sample_of(ids, count)), len(ids)

        return self.joiner(bar, sample)(purchases, threads)

    def join_signatures(self, signatures: Signatures, bar: Bar, threads: int) -> Join:
        family = Seeded(signatures.hashes, signatures.seed)
        if self.name != "minhash":
            raise CobuyError('Signatures give only estimates. Say method="minhash".')
        if self.hashes not in (None, family.hashes) or self.seed not in (0, family.seed):
            raise CobuyError(f"These signatures have different settings: {signatures.settings}.")
        threshold = lsh.jaccard_of(bar)
        return minhash_join(signatures.customers, signatures.values, family, threshold, threads)

    def search(self, purchases: Purchases, for_all: bool, threads: int) -> Search:
        """For a few customers, the exact search is also the quickest."""
        if self.name == "minhash":
            raise CobuyError(
                "MinHash serves only pairs. For neighbours, use --method exact or lsh."
            )
        if self.name == "lsh" and for_all:
            return partial(
                forest_finders, purchases, recall=self.recall, seed=self.seed, threads=threads
            )
        return exact_search


def _by_signatures(family: Seeded, bar: Bar, purchases: Purchases, threads: int) -> Join:
    values = Signatures.of(purchases, family, threads).values
    return minhash_join(
        purchases.customers, values, family, lsh.jaccard_of(bar), threads, purchases
    )
