"""Tells a store from any other file."""

import contextlib
import os
import sqlite3
from pathlib import Path

APPLICATION_ID = int.from_bytes(b"cbuy")


def format_of(path: Path) -> int | None:
    """SQLite does the looking, since closing the file any other way would drop its locks."""
    if not os.path.isfile(path):  # noqa: PTH113 (Path's fails on a name that is too long)
        return None
    with (
        contextlib.suppress(sqlite3.Error),
        contextlib.closing(
            sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)
        ) as file,
    ):
        file.execute("PRAGMA writable_schema = ON")  # a writer may be halfway through growing it
        if file.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID:
            return int(file.execute("PRAGMA user_version").fetchone()[0])
    return None


def store_path(source: object) -> Path | None:
    source = source[0] if isinstance(source, list | tuple) and len(source) == 1 else source
    path = getattr(source, "path", None) if type(source).__name__ == "Store" else source
    return Path(path) if isinstance(path, str | os.PathLike) and format_of(Path(path)) else None
