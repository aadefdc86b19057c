"""Customers' MinHash signatures, with the settings that made them."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from cobuy.errors import CobuyError
from cobuy.ids import find, listed
from cobuy.kernels.arrays import Array
from cobuy.kernels.minima import NO_VALUE
from cobuy.merging import all_of, places_in
from cobuy.purchases import Purchases
from cobuy.sketches.families import Seeded
from cobuy.table import Table
from cobuy.writing.files import replacing, write

_KEY, _FUNCTION = "cobuy.signatures", "cobuy-1"


@dataclass(frozen=True, repr=False, eq=False)
class Signatures:
    """values[i] belongs to customers[i]. Make them with `cobuy.signatures`."""

    customers: pl.Series
    values: Array  # uint32, customers x hashes
    seed: int

    @staticmethod
    def of(purchases: Purchases, family: Seeded, threads: int) -> Signatures:
        hasher = family.hasher(purchases.products)
        values = hasher.all_minima(purchases.starts, purchases.bought, threads)
        return Signatures(purchases.customers, values, int(family.seed))

    @property
    def hashes(self) -> int:
        return int(self.values.shape[1])

    @property
    def settings(self) -> str:
        return settings_text(self.hashes, self.seed)

    def __repr__(self) -> str:
        return f"<Signatures: {len(self.customers):,} customers, {self.settings}>"

    def estimate(self, customer: object, partner: object, among: Signatures | None = None) -> float:
        """The share of values in which two customers agree. The partner may be `among` others."""
        among = among or self
        self._check_alike(among)
        one, other = self._row(customer), among._row(partner)
        return 0.0 if (one == NO_VALUE).all() else float(np.mean(one == other))

    def merge(self, *others: Signatures) -> Signatures:
        """The signatures of all the purchases together."""
        for other in others:
            self._check_alike(other)
        ids = [part.customers for part in (self, *others)]
        if len({part.dtype for part in ids}) > 1:
            ids = [part.cast(pl.String) for part in ids]
        values = [part.values for part in (self, *others)]
        return Signatures(*merge_minima(ids, values), self.seed)

    def to_frame(self) -> pl.DataFrame:
        return pl.DataFrame({"customer": self.customers, "signature": self.values})

    def table(self) -> Table:
        """For formats that hold no lists: a column for each value, and the settings in each row."""
        columns = pl.DataFrame(
            self.values, [f"hash_{at + 1}" for at in range(self.hashes)], orient="row"
        )
        seed = pl.lit(str(self.seed)).alias("seed")
        return Table.of(columns.select(self.customers.alias("customer"), seed, pl.all()))

    def save(self, path: str | os.PathLike[str]) -> None:
        """`load_signatures` reads a .parquet file back. Other formats are for other programs."""
        if Path(path).suffix.lower() != ".parquet":
            write(self.table(), path)
            return
        with replacing(path) as file:
            self.to_frame().write_parquet(file, compression="lz4", metadata={_KEY: self.settings})

    def _row(self, customer: object) -> Array:
        places, _ = find(self.customers, [customer])
        if not places:
            raise CobuyError(f"Unknown customer {listed([customer])}.")
        return np.asarray(self.values[places[0]])

    def _check_alike(self, other: Signatures) -> None:
        if self.settings != other.settings:
            raise CobuyError(
                f"Signatures made with different settings cannot be compared or merged: "
                f"{self.settings} and {other.settings}."
            )


def settings_text(hashes: int, seed: int) -> str:
    return json.dumps({"function": _FUNCTION, "hashes": hashes, "seed": seed})


def merge_minima(ids: list[pl.Series], values: list[Array]) -> tuple[pl.Series, Array]:
    """Within a part, each id comes once."""
    everyone = all_of(ids)
    merged = np.full((len(everyone), values[0].shape[1]), NO_VALUE, np.uint32)
    for own, part in zip(ids, values, strict=True):
        rows = places_in(everyone, own)
        merged[rows] = np.minimum(merged[rows], part)
    return everyone, merged


def load_signatures(path: str | os.PathLike[str]) -> Signatures:
    """Read what `Signatures.save` or `cobuy signatures -o FILE.parquet` wrote."""
    try:
        with Path(path).open("rb") as file:
            settings = json.loads(pl.read_parquet_metadata(file)[_KEY])
            file.seek(0)
            frame = pl.read_parquet(file)
    except OSError as error:
        raise CobuyError(f"Cannot read {path}: {error.strerror or error}.") from None
    except KeyError, pl.exceptions.PolarsError:
        raise CobuyError(f"{path} holds no signatures that cobuy saved.") from None
    if settings["function"] != _FUNCTION:
        raise CobuyError(f"{path} was made with another hash function, {settings['function']}.")
    values = frame["signature"].to_numpy(writable=True).reshape(-1, settings["hashes"])
    return Signatures(frame["customer"], values, settings["seed"])
