"""Dates in their usual spellings. The time of day and its zone are left aside."""

from datetime import date, datetime
from typing import NamedTuple

import polars as pl

from cobuy.errors import CobuyError
from cobuy.ids import listed
from cobuy.reading.vendors import MISSING

_ISO = r"^\s*\d{4}-\d\d-\d\d"
_YEAR_FIRST = r"^(?P<y>\d{4})[-/. ](?P<m>\d\d?)[-/. ](?P<d>\d\d?)(?:\D|$)"
_COMPACT = r"^(?P<y>19\d\d|20\d\d)(?P<m>\d\d)(?P<d>\d\d)(?:\.0)?(?:\d{6})?(?:[ t]|$)"
_YEAR = r"(?P<y>\d{4}|\d\d)(?:[^\d:]|$)"
_YEAR_LAST = r"^(?:\pL+\.?,? )?(?P<d>\d\d?)(?P<mark>[-/. ]) ?(?P<m>\d\d?)[-/. ] ?" + _YEAR
_DAY_NAME = r"(?P<d>\d\d?)(?:st|nd|rd|th|er|\.)?[-/ ]?(?:de |of )?(?P<m>\pL{3,})\.?,?[-/ ]?(?:de )?"
_NAME_DAY = r"(?P<m>\pL{3,})\.? +(?P<d>\d\d?)(?:st|nd|rd|th)?,? (?:[\d:]{8} (?:\w+ )?)?"
_MONTHS = (
    "jan|jän|ene|ιαν",
    "feb|f[eé]v|φεβ",
    "mar|mär|mrz|μ[αά]ρ",
    "apr|avr|abr|απρ",
    "may|mai|μ[αά][ιϊΐ]",
    "jun|juin|ιο[υύ]ν",
    "jul|juil|ιο[υύ]λ",
    "aug|ao[uû]|ago|α[υύ]γ",
    "sep|set|σεπ",
    "oct|okt|οκτ",
    "nov|νο[εέ]",
    "dec|dez|déc|dic|δεκ",
)
_SPREADSHEET_1970 = 25569
_ENOUGH_SWAPPED = 8
_WAY_OUT = 'Name another with --date-column, or do without dates with --date-column "".'


class Dates(NamedTuple):
    values: pl.Series  # Date, null for a blank
    problem: str | None = None
    order: str | None = None  # of day and month, where that came into it


def as_day(option: str, value: str | date | None) -> date | None:
    if value is None or isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    try:
        return date.fromisoformat(str(value).strip())
    except ValueError:
        raise CobuyError(f"{option} must be a date such as 2024-01-31, not {value!r}.") from None


def without_time(column: pl.Series) -> pl.Series:
    """Drop the time where that is cheap, as it would make every value distinct."""
    if column.dtype in (pl.Date, pl.Datetime):
        return column.dt.date()
    if column.dtype.is_nested():
        return pl.Series(column.name, dtype=pl.String).clear(len(column))
    column = column.cast(pl.String)
    if column.head(100).str.contains(_ISO + ".").any():
        days = column.str.head(10)
        if (days.unique().str.contains(_ISO + "|^$")).all():
            return days
    return column


def read_dates(values: pl.Series, order: str | None, from_workbook: bool) -> Dates:
    if values.dtype == pl.Date:
        return Dates(values)
    written = values.str.strip_chars()
    text = written.str.to_lowercase()
    text = text.set(
        (text == "") | text.is_in([*MISSING, "nat"]) | text.str.starts_with("0000"), None
    )
    year_first = _build(text.str.extract_groups(_YEAR_FIRST))
    if year_first.null_count() == text.null_count():
        return Dates(year_first)

    parts = text.str.extract_groups(_YEAR_LAST)
    day_first, month_first = _build(parts), _build(parts, swap=True)
    only_day_first = day_first.is_not_null() & month_first.is_null()
    only_month_first = month_first.is_not_null() & day_first.is_null()
    told, doubtful = order is not None, (day_first != month_first).fill_null(False)
    if not told and only_day_first.any() and only_month_first.any():
        examples = [written.filter(only)[0] for only in (only_day_first, only_month_first)]
        return Dates(year_first, f"The dates mix day first and month first: {listed(examples)}.")
    dotted = (parts.struct.field("mark") == ".").all()
    order = order or ("mdy" if only_month_first.any() else "dmy")
    if not (told or only_day_first.any() or only_month_first.any() or dotted) and doubtful.any():
        return Dates(year_first, _ask_order(written.filter(doubtful)[0]))

    # A spreadsheet set to the other order turns 05-01 into a wrong date, and leaves 21-07 as text.
    cells = year_first.drop_nulls()
    leftovers = not doubtful.any() and (only_day_first | only_month_first).any()
    if from_workbook and leftovers and len(cells) and (cells.dt.day() <= 12).all():
        if told or cells.n_unique() >= _ENOUGH_SWAPPED:
            year_first = _build(text.str.extract_groups(_YEAR_FIRST), swap=True)
        elif (cells.dt.day() != cells.dt.month()).any():
            return Dates(year_first, _ask_order(cells[0]))

    readings = [
        year_first,
        day_first if order == "dmy" else month_first,
        _build(text.str.extract_groups(_COMPACT)),
        _build(text.str.extract_groups(_NAME_DAY + _YEAR)),
        _build(text.str.extract_groups(r"(?:^|\s)" + _DAY_NAME + _YEAR)),
        _from_count(text.str.replace(",", ".").cast(pl.Float64, strict=False)),
    ]
    days = pl.select(pl.coalesce(readings)).to_series()
    if len(unread := written.filter(days.is_null() & text.is_not_null())):
        return Dates(
            days, f"The date column holds {listed(unread[:1])}, which is no date. {_WAY_OUT}"
        )
    return Dates(days, None, order)


def _ask_order(example: object) -> str:
    return (
        f"In the date {listed([example])}, day and month could be swapped. "
        "Say --date-order dmy (day first) or --date-order mdy (month first)."
    )


def _build(parts: pl.Series, swap: bool = False) -> pl.Series:
    year, month, day = (pl.col(name).cast(pl.Int32, strict=False) for name in "ymd")
    named = (
        pl.when(pl.col("m").str.contains(f"^(?:{names})")).then(number)
        for number, names in enumerate(_MONTHS, 1)
    )
    month = pl.coalesce(month, *named)
    year = year + pl.when(year < 70).then(2000).when(year < 100).then(1900).otherwise(0)
    iso = pl.format("{}-{}-{}", year, *((day, month) if swap else (month, day)))
    return parts.struct.unnest().select(iso.str.to_date("%Y-%m-%d", strict=False)).to_series()


def _from_count(numbers: pl.Series) -> pl.Series:
    """A spreadsheet's day number, or seconds or milliseconds from 1970."""
    number = pl.lit(numbers)
    days = (
        pl.when(number.is_between(30_000, 70_000))
        .then(number - _SPREADSHEET_1970)
        .when(number.is_between(4e8, 4e9))
        .then(number / 86_400)
        .when(number.is_between(4e11, 4e12))
        .then(number / 86_400_000)
    )
    return pl.select(days.floor().cast(pl.Int32).cast(pl.Date)).to_series()
