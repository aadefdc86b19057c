"""A file that lists ids: one on each line, or as a column of a table."""

import os
from contextlib import suppress

import polars as pl

from cobuy.errors import CobuyError
from cobuy.ids import Ids
from cobuy.reading.columns import choose_roles, header_likeness
from cobuy.reading.files import open_files
from cobuy.reading.layouts import UnknownLayoutError, lay_out
from cobuy.reading.lines import as_text
from cobuy.reading.sheets import Headed, Sheet, TextSheet, whole
from cobuy.reading.sources import open_table
from cobuy.reading.vocabulary import clean_ids
from cobuy.reading.workbooks import open_sheets

type File = str | os.PathLike[str]


def with_file(inline: Ids | None, path: File | None, option: str) -> Ids | None:
    if path is not None and inline is not None:
        raise CobuyError(f"Give --{option} or --{option}-file, not both.")
    return inline if path is None else read_ids(path, "product")


def read_ids(path: File, role: str) -> list[str]:
    ids: list[str] = []
    for file in open_files([path]):
        sheets = open_sheets(file, None)[:1] if file.is_workbook else [open_table(file, {})]
        for sheet in sheets:
            ids += clean_ids(as_text(_column(sheet, role)), role).drop_nulls().to_list()
    if not ids:
        raise CobuyError(f"{path} lists no {role}.")
    return ids


def _column(sheet: Sheet | Headed, role: str) -> pl.Series:
    if isinstance(sheet, Headed):
        return _named_column(sheet, role)
    separator, rows = next(sheet.readings())
    if any(len(row) > 1 and header_likeness(row, {}) for row in rows[:10]) and separator != " ":
        with suppress(UnknownLayoutError):
            if isinstance(table := lay_out(sheet, {"layout": "log"}), Headed):
                return _named_column(table, role)
    # Ids may hold spaces, so only a real separator splits a line.
    separator = "," if isinstance(sheet, TextSheet) and separator == " " else separator
    cells = as_text(sheet.lists(separator).explode()).drop_nulls()
    return cells[1:] if header_likeness(cells[:1].to_list(), {}) else cells


def _named_column(table: Headed, role: str) -> pl.Series:
    column = 0 if len(table.header) == 1 else choose_roles(table, {}).columns.get(role)
    if column is None:
        header = ", ".join(map(repr, table.header[:20]))
        raise CobuyError(f"{table.name} has {header}. Call the column of ids {role!r}.")
    return table.load([column], whole).to_series()
