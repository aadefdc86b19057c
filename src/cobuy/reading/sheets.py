"""The three kinds of sheet that every input comes down to: text, a grid of cells, a typed table."""

import csv
import io
import re
from _csv import Reader
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Protocol

import polars as pl

from cobuy.errors import CobuyError
from cobuy.reading import limits
from cobuy.reading.files import File
from cobuy.reading.text import head_of, wrong_encoding

SEPARATORS = (",", ";", "\t", "|")
SAMPLE_ROWS = 1000

type Row = list[str]
type Batches = Iterator[pl.DataFrame]

_BATCH_ROWS = 1 << 17


class Load(Protocol):
    """Gives batches of the columns, named by their numbers, to `digest`. It may start over."""

    def __call__[Result](
        self, columns: list[int], digest: Callable[[Batches], Result]
    ) -> Result: ...


def whole(batches: Batches) -> pl.DataFrame:
    return pl.concat(batches, rechunk=False)


def _batches(table: pl.LazyFrame) -> Batches:
    yield pl.DataFrame(schema=table.collect_schema())
    yield from table.collect_batches(chunk_size=_BATCH_ROWS)


@dataclass(frozen=True)
class Headed:
    """A table under a header. Only the columns that are needed get loaded."""

    name: str
    header: Row
    sample: list[Row]
    load: Load
    from_workbook: bool = False
    separator: str = ""
    titled: bool = False


def typed_table(name: str, table: pl.LazyFrame) -> Headed:
    schema = table.collect_schema()
    limits.check_columns(len(schema), name)

    def load[Result](columns: list[int], digest: Callable[[Batches], Result]) -> Result:
        return digest(_batches(table.select(pl.nth(c).alias(str(c)) for c in columns)))

    rows = table.head(max(20, min(SAMPLE_ROWS, 20_000 // (len(schema) or 1)))).collect().rows()
    sample = [["" if cell is None else str(cell) for cell in row] for row in rows]
    return Headed(name, schema.names(), sample, load)


@dataclass(frozen=True)
class CellSheet:
    """A sheet of a workbook, with every cell as text."""

    name: str
    cells: pl.DataFrame

    def readings(self) -> Iterator[tuple[str, list[Row]]]:
        rows = self.cells.head(SAMPLE_ROWS).rows()
        yield "", [[(cell or "").strip() for cell in row] for row in rows]

    def under_header(self, separator: str, rows: list[Row], at: int) -> Headed:
        def load[Result](columns: list[int], digest: Callable[[Batches], Result]) -> Result:
            return digest(
                iter([self.cells[at + 1 :].select(pl.nth(c).alias(str(c)) for c in columns)])
            )

        return Headed(self.name, rows[at], rows[at + 1 :], load, from_workbook=True)

    def lists(self, separator: str) -> pl.Series:
        return self.cells.select(pl.concat_list(pl.all())).to_series()


@dataclass(frozen=True)
class TextSheet:
    file: File

    @property
    def name(self) -> str:
        return self.file.name

    @cached_property
    def head(self) -> str:
        return head_of(self.file)

    def readings(self) -> Iterator[tuple[str, list[Row]]]:
        """The first rows, as each separator that occurs would split them, the commonest first."""
        present = sorted(filter(self.head.count, SEPARATORS), key=self.head.count, reverse=True)
        for separator in present:
            rows = islice(_rows(self.head, separator), SAMPLE_ROWS)
            yield separator, [[cell.strip() for cell in row] for row in rows]
        yield " ", [line.split() for line in self.head.splitlines()[:SAMPLE_ROWS]]

    def under_header(self, separator: str, rows: list[Row], at: int) -> Headed:
        limits.check_columns(width := len(rows[at]), self.name)
        reader = _rows(self.head, separator)
        lines_above = max(reader.line_num for _ in islice(reader, at + 1))

        def load[Result](columns: list[int], digest: Callable[[Batches], Result]) -> Result:
            try:
                if f'{separator} "' not in self.head and separator != " ":
                    return digest(
                        self._load(self.file.source, separator, lines_above, width, columns)
                    )
            except pl.exceptions.ComputeError:
                pass  # Polars knows only strict quoting, and people type 12" pizza
            return digest(
                self._load(self._requoted(separator, lines_above), ",", 0, width, columns)
            )

        return Headed(self.name, rows[at], rows[at + 1 :], load, False, separator, at > 0)

    def lists(self, separator: str) -> pl.Series:
        try:
            lines = pl.scan_lines(self.file.source, glob=False).collect().to_series()
        except pl.exceptions.ComputeError:
            raise wrong_encoding(self.file) from None
        lines = lines.str.strip_prefix("\ufeff")
        if separator == " ":
            return lines.str.replace_many([*SEPARATORS], [" "] * len(SEPARATORS)).str.split(" ")
        if self.file.content.find(b'"', 0) < 0:
            return lines.str.split(separator)
        cell = pl.element().str.strip_chars()
        unquoted = cell.str.extract(r'^"(.*)"$').str.replace_all('""', '"', literal=True)
        cells = lines.str.extract_all(rf' *"(?:[^"]|"")*"|[^{separator}]+')
        return cells.list.eval(unquoted.fill_null(cell))

    def _load(
        self, source: object, separator: str, skipped: int, width: int, columns: list[int]
    ) -> Batches:
        # A cell past the header's end shows that the row's cells have shifted.
        table = pl.scan_csv(
            source,  # type: ignore[arg-type]
            has_header=False,
            separator=separator,
            skip_lines=skipped,
            schema={str(column): pl.String for column in range(width + 1)},
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
            raise_if_empty=False,
            glob=False,
        )
        overflows = pl.col(str(width)).is_not_null() & (pl.col(str(width)) != "")
        row = 1
        for batch in _batches(table.select(*map(str, columns), overflows)):
            if (shifted := batch.drop_in_place(str(width))).any():
                raise CobuyError(
                    f"Row {row + shifted.arg_true()[0]:,} under the header of {self.name} has more "
                    "cells than the header. Put quotes around any cell that holds the separator."
                )
            row += batch.height
            yield batch

    def _requoted(self, separator: str, skipped: int) -> bytes:
        try:
            text = str(self.file.content, "utf-8-sig")
        except UnicodeError:
            raise wrong_encoding(self.file) from None
        text = "".join(text.split("\n", skipped)[skipped:])
        reader = _rows(re.sub(rf'" +(?=[{separator}\r\n]|$)', '"', text), separator, strict=True)
        tidy = io.StringIO()
        try:
            csv.writer(tidy).writerows(reader)
        except csv.Error:
            raise CobuyError(
                f"{self.name} has a quote that is never closed, or is closed inside a cell, at or "
                f"before line {skipped + reader.line_num:,}."
            ) from None
        return tidy.getvalue().encode()


type Sheet = TextSheet | CellSheet


def _rows(text: str, separator: str, strict: bool = False) -> Reader:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.LINE_BYTES))
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
