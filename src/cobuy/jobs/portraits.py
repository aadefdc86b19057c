"""The jobs that show a shop to a person."""

import os
from dataclasses import replace
from typing import Any, Unpack

from cobuy.engines.threads import thread_count
from cobuy.errors import CobuyError, need_extra, whole_number
from cobuy.inputs import read
from cobuy.options import ReadOptions
from cobuy.table import Table
from cobuy.writing.files import check_writable, replacing

_MOST_GROUPS = 200


def _checked(groups: int | None) -> int | None:
    if groups is not None and whole_number("groups", groups) > _MOST_GROUPS:
        raise CobuyError(f"The limit is {_MOST_GROUPS} groups.")
    return groups


def segments(
    source: Any,
    groups: int | None = None,
    *,
    summary: bool = False,
    seed: int = 0,
    threads: int | None = None,
    **reading: Unpack[ReadOptions],
) -> Table:
    """Each customer's segment: one of a handful, or of about `groups`.

    Columns: customer, segment, label. Segments are numbered from 1, the largest first, and 0 marks
    a customer who fits none. `summary` gives a row a segment instead: segment, label, size, offers.
    """
    from cobuy.segmenting.segments import find_segments  # loads SciPy

    groups, seed, threads = _checked(groups), whole_number("seed", seed, 0), thread_count(threads)
    found = find_segments(read(source, threads=threads, **reading), groups, seed, threads)
    if summary:
        return Table.of(found.summary())
    return replace(Table.of(found.members()), conclusion=str(found))


def report(
    source: Any,
    output: str | os.PathLike[str] = "report.html",
    *,
    groups: int | None = None,
    show_ids: bool = False,
    seed: int = 0,
    threads: int | None = None,
    **reading: Unpack[ReadOptions],
) -> None:
    """Write one HTML file that opens offline. Without `show_ids` it holds no customer's id."""
    need_extra("report", "The report", "jinja2")
    from cobuy.reporting.page import make_page

    groups, seed, threads = _checked(groups), whole_number("seed", seed, 0), thread_count(threads)
    if not str(output).lower().endswith((".html", ".htm")):
        raise CobuyError(f"The report's file must end in .html, and {output} does not.")
    check_writable(output)
    page = make_page(read(source, threads=threads, **reading), groups, show_ids, seed, threads)
    with replacing(output) as file:
        file.write(page.encode())
