"""A result that is made in batches, and may be far larger than memory."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from cobuy.errors import CobuyError, TooLargeError


@dataclass(frozen=True)
class Table:
    schema: pl.Schema
    # Each call starts afresh, and yields batches with the share of the work done so far.
    run: Callable[[], Iterator[tuple[pl.DataFrame, float]]]
    noun: str = "rows"
    how_to_shrink: str = ""
    quick_count: Callable[[], int] | None = None
    conclusion: str = ""  # for a person to read after the rows

    @staticmethod
    def of(frame: pl.DataFrame) -> Table:
        return Table(frame.schema, lambda: iter([(frame, 1.0)]), quick_count=lambda: frame.height)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return (batch for batch, _ in self.run() if batch.height)

    def write_shared(self, url: str) -> None:
        raise CobuyError(f"To write to {url}, say --engine spark.")

    def count(self) -> int:
        return self.quick_count() if self.quick_count else sum(batch.height for batch in self)

    def within(
        self, most_rows: Callable[[pl.DataFrame], float], place: str, advice: str = ""
    ) -> Iterator[pl.DataFrame]:
        """The batches, unless the whole table has more than `most_rows(a batch)` rows.

        The rows are counted only once the pace so far suggests that they might not fit.
        """
        rows, counted = 0, False
        for batch, share in self.run():
            if not batch.height:
                continue
            rows += batch.height
            if not counted and rows / share > (room := most_rows(batch)) / 2:
                total, counted = rows if share == 1 and not self.quick_count else self.count(), True
                if total > room:
                    raise TooLargeError(
                        f"There are {total:,} {self.noun}, and about {int(room):,} fit {place}. "
                        f"{self.how_to_shrink} {advice}".strip()
                    )
            yield batch

    def collect(self) -> pl.DataFrame:
        free = 0

        def most_rows(batch: pl.DataFrame) -> float:
            nonlocal free
            free = free or free_memory()
            # Text is held as views of 16 bytes into the ids.
            return free / sum(16 if kind == pl.String else 8 for kind in self.schema.values())

        if self.conclusion:
            logging.getLogger("cobuy").info("%s", self.conclusion)
        advice = "Or stream them, with cobuy.iter_pairs or the command's -o FILE."
        batches = list(self.within(most_rows, "in memory", advice))
        return pl.concat(batches, rechunk=False) if batches else pl.DataFrame(schema=self.schema)


def free_memory() -> int:
    import psutil

    free: int = psutil.virtual_memory().available
    with contextlib.suppress(OSError, ValueError):  # a container's limit
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return free
