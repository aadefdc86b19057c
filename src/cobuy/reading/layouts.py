"""Works out how a sheet is laid out, from its first rows."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from cobuy.errors import CobuyError
from cobuy.ids import listed
from cobuy.options import ReadOptions
from cobuy.reading.columns import header_likeness, named_columns, names_customer
from cobuy.reading.sheets import Headed, Row, Sheet, TextSheet
from cobuy.reading.vendors import TOTALS

_TITLE_ROWS = 50
_ENOUGH_ROWS = 20  # to take a pattern for a fact
_COUNT = re.compile(r"(\d{1,4}([.,]0+)?|true|false|yes|no|x)?", re.IGNORECASE)
_NUMBERS = re.compile(r"[\d\s,;|]*")


@dataclass(frozen=True)
class Lists:
    """A sheet without a header, where each line lists products."""

    sheet: Sheet
    separator: str
    numbered: bool


@dataclass(frozen=True)
class Matrix:
    table: Headed


class UnknownLayoutError(CobuyError):
    """The sheet is a table of something, but not clearly of purchases."""


def lay_out(sheet: Sheet | Headed, options: ReadOptions) -> Headed | Matrix | Lists:
    layout = options.get("layout") or "auto"
    if isinstance(sheet, Headed):
        if layout in ("baskets", "numbered"):
            raise CobuyError(f"{sheet.name} has named columns, so it cannot be read as {layout}.")
        return _log_or_matrix(sheet, layout, options)

    readings = list(sheet.readings())
    if not any(any(row) for _, rows in readings for row in rows):
        raise UnknownLayoutError(f"{sheet.name} is empty.")
    if layout not in ("baskets", "numbered") and (table := _find_table(sheet, readings, options)):
        return _log_or_matrix(table, layout, options)

    separator, rows = readings[0]
    if isinstance(sheet, TextSheet) and _NUMBERS.fullmatch(sheet.head):
        separator = separator if len(readings) > 1 and " " not in sheet.head else " "
        rows = [re.findall(r"\d+", line) for line in sheet.head.splitlines()[: len(rows)]]
    rows = [cells for row in rows if (cells := [cell for cell in row if cell])]
    if layout == "auto":
        _refuse_table(sheet.name, separator, rows)
    numbered = layout == "numbered" or (layout == "auto" and _is_numbered(sheet.name, rows))
    return Lists(sheet, separator, numbered)


def _find_table(
    sheet: Sheet, readings: list[tuple[str, list[Row]]], options: ReadOptions
) -> Headed | None:
    """Take the row near the top with the most names of columns, under any separator."""
    best, found = 0, None
    for separator, rows in readings:
        widths = [len(_trimmed(row)) for row in rows]
        usual = Counter(filter(None, widths)).most_common(1)[0][0] if any(widths) else 0
        for at, row in enumerate(rows[:_TITLE_ROWS]):
            likeness = header_likeness(row[:1000], options) if widths[at] > 1 else 0
            # One known word may be chance: a basket can hold a product called "date".
            covers = len(row) >= max(widths[at:])
            regular = separator != " " and widths[at:].count(usual) > len(widths[at:]) / 2
            if likeness > 1 and separator == " " and (found or likeness < len(row) / 2):
                continue
            if likeness > best and (likeness > 1 or (covers and (regular or _opens(row)))):
                best, found = likeness, (separator, rows, at)
    if found:
        return sheet.under_header(*found)

    separator, rows = readings[0]
    widest = max(len(_trimmed(row)) for row in rows)
    at = next((at for at, row in enumerate(rows) if len(_trimmed(row)) == widest), 0)
    told = options.get("layout") in ("log", "matrix") or named_columns(options)
    if told or (rows[at][:1] == [""] and _holds_counts(rows[at], rows[at + 1 :])):
        return sheet.under_header(separator, rows, at)
    return None


def _opens(row: Row) -> bool:
    return names_customer(row[0])


def _trimmed(row: Row) -> Row:
    return row[: max((at + 1 for at, cell in enumerate(row) if cell), default=0)]


def _log_or_matrix(table: Headed, layout: str, options: ReadOptions) -> Headed | Matrix:
    if layout != "auto" or "product" in named_columns(options) or not table.header:
        return Matrix(table) if layout == "matrix" else table
    first, rest = table.header[0], table.header[1:]
    opens = names_customer(first) or first.lower() in ("", "id")
    # Numbered names, such as product_1 over 0 and 1, are products too.
    unknown = (
        header_likeness([name for name in rest if not name[-1:].isdigit()], {}) <= len(rest) // 10
    )
    return (
        Matrix(table) if opens and unknown and _holds_counts(table.header, table.sample) else table
    )


def _holds_counts(header: Row, rows: list[Row]) -> bool:
    rows = [row for row in rows[:100] if any(row) and row[0].lower() not in TOTALS]
    cells = [cell.lower() for row in rows for cell in row[1:]]
    once_each = len({row[0] for row in rows}) == len(rows)
    has_zeros = any(cell in ("", "0", "0.0", "false", "no") for cell in cells)
    small = sum(len(cell) == 1 or not cell.isdigit() for cell in cells) >= 0.8 * len(cells)
    counts = all(map(_COUNT.fullmatch, set(cells))) and small
    return len(header) > 2 and once_each and counts and (has_zeros or set(cells) == {"1"})


def _refuse_table(name: str, separator: str, rows: list[Row]) -> None:
    """A table under an unknown header, or under none, must not pass for baskets."""
    width, times = Counter(map(len, rows)).most_common(1)[0]
    if width < 2 or len(rows) < 2 or times < 0.7 * len(rows):
        return
    firsts = {row[0] for row in rows if not row[0].isdigit()}
    others = {cell for row in rows for cell in row[1:]}
    if separator == " ":
        looks_like_log = width <= 4 and len(rows) >= _ENOUGH_ROWS and times >= len(rows) - 1
    else:
        looks_like_log = not firsts & others and (width <= 4 or bool(firsts))
    if looks_like_log:
        top = next(row for row in rows if len(row) == width)
        raise UnknownLayoutError(
            f"{name} looks like a table, but cobuy knows none of {listed(top)} as a header. "
            "Name the columns with --customer-column and --product-column. If it has no header, "
            "say --layout numbered (a customer, then products) or --layout baskets (only products)."
        )


def _is_numbered(name: str, rows: list[Row]) -> bool:
    firsts = [row[0] for row in rows]
    if len(rows) < 3 or len(set(firsts)) < len(firsts) or all(len(row) == 1 for row in rows):
        return False
    if all(first.isdecimal() and len(first) < 19 for first in firsts):
        steps = [int(after) - int(before) for before, after in pairwise(firsts)]
        counts_up = int(firsts[0]) <= 1 and set(steps) == {1}
        ascending = all(_ascends(row) for row in rows)
        if (counts_up and not ascending) or (min(steps) > 0 and len(rows) >= _ENOUGH_ROWS):
            return True
        doubtful = counts_up
    else:
        doubtful = False
    others = [cell for row in rows for cell in row[1:]]
    apart = not set(firsts) & set(others) and len(set(others)) < len(others)
    if apart and len(rows) >= _ENOUGH_ROWS and len(set(others)) < len(others) / 2:
        return True
    if doubtful or apart:
        raise CobuyError(
            f"The lines of {name} begin with {listed(firsts[:3])}. If those are customers, say "
            "--layout numbered. If they are products, say --layout baskets."
        )
    return False


def _ascends(row: Row) -> bool:
    numbers = [int(cell) for cell in row if cell.isdecimal() and len(cell) < 19]
    return len(numbers) == len(row) and all(a < b for a, b in pairwise(numbers))
