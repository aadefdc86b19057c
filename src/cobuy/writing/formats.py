"""One writer for each file format. Each takes a table's batches as they come."""

import contextlib
import logging
import queue
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import IO

import polars as pl
from polars.io.plugins import register_io_source

from cobuy.errors import TooLargeError

type Batches = Iterator[pl.DataFrame]
type Writer = Callable[[Batches, pl.Schema, IO[bytes]], None]

SHEET_ROWS = 1_048_575  # under the header
_SHEET_COLUMNS, _CELL_CHARACTERS = 16_384, 32_767
_FORMULA = r"^(?:[\t\r]|\s*[-+=@＋－＝＠])"
_PLAIN_NUMBER = r"^[-+]?(?:\d+\.?\d*|\.\d+)$"
_ID_COLUMNS = r"^(?:customer.*|similar_customer|product.*)$"


def without_formulas(batch: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    defused = 0
    for column in batch.select(pl.col(pl.String)):
        # Comparing is far quicker than matching, and clears nearly every column.
        suspect = (column < "0") | ((column >= "=") & (column < "A")) | (column >= "＋")
        if suspect.any():
            formula = column.str.contains(_FORMULA) & ~column.str.contains(_PLAIN_NUMBER)
            defused += int(formula.sum())
            safe = ("'" + column).zip_with(formula.fill_null(False), column)
            batch = batch.with_columns(safe.alias(column.name))
    return batch, defused


def write_csv(batches: Batches, schema: pl.Schema, file: IO[bytes], separator: str = ",") -> None:
    pl.DataFrame(schema=schema).write_csv(file, separator=separator)
    defused = 0
    for batch in batches:
        batch, formulas = without_formulas(batch)
        defused += formulas
        batch.write_csv(file, separator=separator, include_header=False)
    if defused:
        logging.getLogger("cobuy").warning(
            "Put an apostrophe before %s cells that a spreadsheet would run as formulas.",
            f"{defused:,}",
        )


def write_tsv(batches: Batches, schema: pl.Schema, file: IO[bytes]) -> None:
    write_csv(batches, schema, file, "\t")


def write_jsonl(batches: Batches, schema: pl.Schema, file: IO[bytes]) -> None:
    for batch in batches:
        batch.write_ndjson(file)


def write_parquet(batches: Batches, schema: pl.Schema, file: IO[bytes]) -> None:
    """Polars pulls batches in threads of its own, where Ctrl-C never arrives. So hand them over."""
    handed: queue.Queue[pl.DataFrame | None] = queue.Queue(maxsize=2)

    def take(*_: object) -> Batches:
        while (batch := handed.get()) is not None:
            yield batch

    with ThreadPoolExecutor(1, "cobuy") as pool:
        source = register_io_source(take, schema=schema)
        sink = pool.submit(source.sink_parquet, file, compression_level=1)

        def hand(batch: pl.DataFrame | None) -> None:
            while not sink.done():
                with contextlib.suppress(queue.Full):
                    handed.put(batch, timeout=0.05)
                    return
            sink.result()

        try:
            for batch in batches:
                hand(batch)
        finally:
            hand(None)
        sink.result()


def write_xlsx(batches: Batches, schema: pl.Schema, file: IO[bytes]) -> None:
    import xlsxwriter

    frame = pl.concat([pl.DataFrame(schema=schema), *batches])
    frame = frame.with_columns(pl.col(_ID_COLUMNS).cast(pl.String))
    longest = [int(c.str.len_chars().max() or 0) if c.dtype == pl.String else 10 for c in frame]  # type: ignore[arg-type]
    if frame.width > _SHEET_COLUMNS or max(longest) > _CELL_CHARACTERS:
        raise TooLargeError(
            f"A sheet holds {_SHEET_COLUMNS:,} columns, and a cell {_CELL_CHARACTERS:,} "
            "characters. Write .csv or .parquet instead."
        )
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(file, options) as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, type(sheet).write_string)
        for at, column in enumerate(frame):
            look = book.add_format({"num_format": "@"}) if column.dtype == pl.String else None
            sheet.set_column(at, at, min(max(longest[at], len(column.name)) + 2, 60), look)
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, frame.columns, book.add_format({"bold": True}))
        for at, row in enumerate(frame.iter_rows(), 1):
            sheet.write_row(at, 0, row)


WRITERS: dict[str, Writer] = {
    ".csv": write_csv,
    ".tsv": write_tsv,
    ".parquet": write_parquet,
    ".jsonl": write_jsonl,
    ".xlsx": write_xlsx,
}
