"""Writes beside the target and renames at the end, so that a failure harms nothing."""

import contextlib
import io
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import polars as pl

from cobuy.errors import CobuyError
from cobuy.table import Table
from cobuy.writing.formats import SHEET_ROWS, WRITERS, Batches

_SAMPLE_ROWS = 50_000


def check_target(path: str | os.PathLike[str]) -> Path:
    """The file behind any links, if cobuy can write it."""
    if Path(path).suffix.lower() not in WRITERS:
        raise CobuyError(f"The output file must end in {', '.join(WRITERS)}, and {path} does not.")
    return check_writable(path)


def check_writable(path: str | os.PathLike[str]) -> Path:
    target = Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111
    if not target.parent.is_dir():
        raise CobuyError(f"Cannot write {path}: there is no folder {target.parent}.")
    if target.exists() and not target.is_file():
        raise CobuyError(f"Cannot write {path}: it is not an ordinary file.")
    if not all(os.access(p, os.W_OK) for p in (target.parent, target) if p.exists()):
        raise CobuyError(f"Cannot write {path}: permission denied.")
    return target


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    target = check_writable(path)
    draft = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
        draft.replace(target)
    except OSError as error:
        raise CobuyError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        draft.unlink(missing_ok=True)


def write(table: Table | pl.DataFrame, path: str | os.PathLike[str]) -> int:
    """Write a table as .csv, .tsv, .parquet, .jsonl or .xlsx, and return its number of rows.

    The file appears whole or not at all, and nothing in it runs as a spreadsheet formula.
    """
    table = Table.of(table) if isinstance(table, pl.DataFrame) else table
    folder, suffix = check_target(path).parent, Path(path).suffix.lower()
    if suffix == ".xlsx":
        batches = table.within(lambda _: SHEET_ROWS, "in a sheet", "Or write .csv or .parquet.")
    else:
        batches = within_disk(table, suffix, free_disk(folder))
    rows = 0

    def counted() -> Batches:
        nonlocal rows
        for batch in batches:
            rows += batch.height
            yield batch

    with replacing(path) as file:
        WRITERS[suffix](counted(), table.schema, file)
    return rows


def free_disk(folder: Path) -> int:
    return shutil.disk_usage(folder).free


def within_disk(table: Table, suffix: str, free: int) -> Batches:
    sampled, row_bytes = 0, 1.0

    def most_rows(batch: pl.DataFrame) -> float:
        nonlocal sampled, row_bytes
        if (sample := batch.head(_SAMPLE_ROWS)).height > 4 * sampled:
            size = _size(sample, suffix) - _size(sample.clear(), suffix)
            sampled, row_bytes = sample.height, max(size, 1) / sample.height
        return free / row_bytes

    return table.within(most_rows, "on the disk")


def _size(frame: pl.DataFrame, suffix: str) -> int:
    file = io.BytesIO()
    if suffix == ".parquet":
        frame.write_parquet(file)
    elif suffix == ".jsonl":
        frame.write_ndjson(file)
    else:
        frame.write_csv(file)
    return file.tell()
