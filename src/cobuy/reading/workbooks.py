"""The sheets of .xlsx, .xls and .ods files."""

import io
import re
import zipfile
from collections.abc import Iterable

import fastexcel

from cobuy.errors import CobuyError
from cobuy.ids import listed
from cobuy.reading import limits
from cobuy.reading.files import File
from cobuy.reading.sheets import CellSheet

_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')


def open_sheets(file: File, wanted: str | Iterable[str] | None) -> list[CellSheet]:
    try:
        _check_extent(file)
        book = fastexcel.read_excel(file.content[:])
        names = _chosen(book.sheet_names, wanted, file.name)
        loaded = [book.load_sheet(n, header_row=None, skip_rows=0, dtypes="string") for n in names]
        return [
            CellSheet(f"{file.name} (sheet {sheet.name})", sheet.to_polars())
            for sheet in loaded
            if sheet.width and (wanted or sheet.visible == "visible")
        ]
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        cause = str(error).partition("\n")[0]
        raise CobuyError(f"Cannot read {file.name} as a workbook: {cause}.") from None


def _chosen(names: list[str], wanted: str | Iterable[str] | None, book: str) -> list[str]:
    if not wanted:
        return names
    by_folded = {name.casefold(): name for name in names}
    wanted = [wanted] if isinstance(wanted, str) else list(wanted)
    if missing := [name for name in wanted if name.casefold() not in by_folded]:
        raise CobuyError(f"{book} has no sheet {listed(missing)}. It has {listed(names)}.")
    return list(dict.fromkeys(by_folded[name.casefold()] for name in wanted))


def _check_extent(file: File) -> None:
    """The library sets memory aside for every cell up to the last one, however empty."""
    if file.content[:2] != b"PK":
        return
    with zipfile.ZipFile(file.path or io.BytesIO(file.content)) as archive:
        for member in archive.namelist():
            if not member.startswith("xl/worksheets/"):
                continue
            with archive.open(member) as sheet:
                last = _LAST_CELL.search(sheet.read(4096))
            width = sum((c - 64) * 26**i for i, c in enumerate(last[1][::-1])) if last else 0
            if last and width * int(last[2]) > limits.SHEET_CELLS:
                raise CobuyError(
                    f"A sheet of {file.name} reaches to cell {(last[1] + last[2]).decode()}, past "
                    f"the limit of {limits.SHEET_CELLS:,} cells. Delete the unused ones."
                )
