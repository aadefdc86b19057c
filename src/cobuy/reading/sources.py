"""Opens whatever a caller hands over, and brings it to order lines."""

import io
import os
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from cobuy.errors import CobuyError
from cobuy.ids import listed
from cobuy.options import ReadOptions
from cobuy.reading import databases
from cobuy.reading.columns import choose_roles
from cobuy.reading.files import File, open_files
from cobuy.reading.layouts import Lists, Matrix, UnknownLayoutError, lay_out
from cobuy.reading.lines import Lines
from cobuy.reading.lists import from_lists, from_mapping, from_matrix, from_sparse
from cobuy.reading.logs import Log, from_logs
from cobuy.reading.sheets import Headed, TextSheet, typed_table
from cobuy.reading.text import as_utf8

type LaidOut = Headed | Matrix | Lists


def order_lines(
    source: Any, options: ReadOptions, threads: int, with_orders: bool = False
) -> list[Lines]:
    if isinstance(source, Mapping):
        return [from_mapping(source, threads)]
    if hasattr(source, "tocsr"):
        return [from_sparse(source, threads)]
    sources = list(source) if isinstance(source, list | tuple) else [source]
    if not sources:
        raise CobuyError("No input was given.")
    if options.get("query") and not any(map(databases.is_url, sources)):
        raise CobuyError("--query needs a database URL as the input, such as sqlite:///shop.db.")

    found: list[Lines] = []
    logs, lines_before = [], 0
    for sheet in _laid_out(sources, options):
        if isinstance(sheet, Lists):
            lines, count = from_lists(sheet, lines_before, threads)
            found, lines_before = [*found, lines], lines_before + count
        elif isinstance(sheet, Matrix):
            found.append(from_matrix(sheet.table, threads))
        else:
            logs.append(Log.of(sheet, options))
    if lines_before and logs:
        raise CobuyError(
            f"The files differ: {found[0].taken}, but {logs[0].table.name} has a header."
        )
    return found + from_logs(logs, options, threads, with_orders)


def _laid_out(sources: list[Any], options: ReadOptions) -> Iterator[LaidOut]:
    paths = []
    for source in sources:
        if databases.is_url(source):
            yield lay_out(databases.run_query(source, options.get("query")), options)
        elif isinstance(source, str | os.PathLike):
            paths.append(source)
        else:
            yield lay_out(typed_table("the table", _as_polars(source)), options)
    for file in open_files(paths):
        try:
            if file.is_workbook:
                yield from _purchase_sheets(file, options)
            else:
                yield lay_out(open_table(file, options), options)
        except pl.exceptions.PolarsError as error:
            raise CobuyError(f"Cannot read {file.name}: {str(error).splitlines()[0]}") from None


def _as_polars(table: Any) -> pl.LazyFrame:
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return table.lazy()
    if hasattr(table, "iloc") and hasattr(table, "columns"):
        return _from_pandas(table).lazy()
    if hasattr(table, "__arrow_c_stream__"):
        return pl.DataFrame(table).lazy()
    raise CobuyError(
        f"cobuy cannot read a {type(table).__name__}. It takes a path, a Polars, pandas or Arrow "
        "table, a SciPy sparse matrix, or a mapping from customer to products."
    )


def _from_pandas(table: Any) -> pl.DataFrame:
    def convert(column: Any) -> pl.Series:
        try:
            converted = pl.Series(column)
        except TypeError, ValueError, OverflowError:  # Python objects of several types
            converted = None
        if converted is None or converted.dtype == pl.Object:
            return pl.Series(column.astype("string"))
        return converted

    if table.columns.has_duplicates:
        raise CobuyError("The table has two columns of the same name. Rename one.")
    named_index = any(name is not None and name not in table for name in table.index.names)
    table = table.reset_index() if named_index else table
    return pl.DataFrame({str(name): convert(column) for name, column in table.items()})


def open_table(file: File, options: ReadOptions) -> TextSheet | Headed:
    if file.content[:4] == b"PAR1":
        return typed_table(file.name, pl.scan_parquet(file.source, glob=False))
    if file.content[:15] == b"SQLite format 3":
        raise CobuyError(
            f"{file.name} is a database. Give it as sqlite:///{file.name} with --query, or "
            "if it is a cobuy store, as the only input."
        )
    sheet = TextSheet(as_utf8(file, options.get("encoding")))
    start = "".join(sheet.head[:200].split())
    if not start.startswith(('{"', '[{"')):
        return sheet
    content = io.BytesIO(sheet.file.content[:].removeprefix(b"\xef\xbb\xbf"))
    read = pl.read_json if start[0] == "[" else pl.read_ndjson
    return typed_table(file.name, read(content, infer_schema_length=None).lazy())


def _purchase_sheets(file: File, options: ReadOptions) -> list[LaidOut]:
    """Sheets of notes and summaries are passed over. Of several that hold purchases, none is."""
    from cobuy.reading.workbooks import open_sheets

    sheets = open_sheets(file, options.get("sheet"))
    if not sheets:
        raise CobuyError(f"{file.name} is empty.")
    if len(sheets) == 1 or options.get("sheet"):
        return [lay_out(sheet, options) for sheet in sheets]
    kinds: dict[str | None, list[Headed | Matrix]] = {}
    for sheet in sheets:
        try:
            found = lay_out(sheet, options)
        except UnknownLayoutError:
            continue
        if isinstance(found, Headed):
            kinds.setdefault(Log(found, choose_roles(found, options)).kind, []).append(found)
        elif isinstance(found, Matrix):
            kinds.setdefault("matrix", []).append(found)
    whole = kinds.get("log") or kinds.get("matrix", [])
    if len(whole) == 1:
        return [*whole]
    if not whole and len(kinds.get("orders", [])) == len(kinds.get("lines", [])) == 1:
        return [*kinds["orders"], *kinds["lines"], *kinds.get("names", [])]
    names = listed(sheet.name.removeprefix(f"{file.name} (sheet ")[:-1] for sheet in sheets)
    raise CobuyError(
        f"{'Several' if whole else 'None'} of the sheets of {file.name} look like purchases. "
        f"Choose from {names} with --sheet, once for each sheet to read."
    )
