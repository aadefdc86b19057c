"""The store's file: a ledger, and a journal of the batches since. docs/store.md has the format."""

import contextlib
import io
import os
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from cobuy.errors import CobuyError
from cobuy.storage.events import IDS, Batch, merge
from cobuy.storage.ledger import Ledger
from cobuy.storage.mark import APPLICATION_ID, format_of

FORMAT = 1
_WAIT_SECONDS, _PIECE_ROWS = 600, 2_000_000
_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE facts (name TEXT PRIMARY KEY, value INTEGER NOT NULL);
CREATE TABLE ledger (
    part TEXT NOT NULL, piece INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (part, piece)
);
CREATE TABLE journal (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    rows INTEGER NOT NULL, events BLOB NOT NULL, names BLOB NOT NULL
);
"""


def _packed(frame: pl.DataFrame) -> bytes:
    # Only the oldest layout is sure to leave out the text of rows that were filtered away.
    frame.write_ipc(data := io.BytesIO(), compression="lz4", compat_level=pl.CompatLevel.oldest())
    return data.getvalue()


class StoreFile:
    """One connection, for one thread at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.exists():
            raise CobuyError(f"There is no store {str(path)!r}. Make one with `cobuy store add`.")
        if (version := format_of(path)) is None:
            raise CobuyError(f"{path} is not a cobuy store.")
        if version > FORMAT:
            raise CobuyError(
                f"{path} has format {version}, and this cobuy reads {FORMAT}. Upgrade cobuy."
            )
        with self._plain_errors():
            uri = f"{path.resolve().as_uri()}?mode=rw"
            self._sql = sqlite3.connect(
                uri, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
            )
            self._sql.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;")

    @staticmethod
    def create(path: Path) -> None:
        """Whole or not at all, and for its owner alone. If another process is first, so be it."""
        try:
            with tempfile.TemporaryDirectory(dir=path.parent, prefix=".cobuy-") as folder:
                (draft := Path(folder, "draft")).touch(0o600)
                with contextlib.closing(sqlite3.connect(draft)) as sql:
                    sql.executescript(_SCHEMA + "PRAGMA journal_mode = WAL;")
                with contextlib.closing(StoreFile(draft)) as file, file.transaction(write=True):
                    file.put_ledger(Ledger.of(merge([]), 1))
                with contextlib.suppress(FileExistsError):
                    os.link(draft, path)
        except (OSError, sqlite3.Error) as error:
            raise CobuyError(f"Cannot make {path}: {getattr(error, 'strerror', error)}.") from None

    def close(self) -> None:
        self._sql.close()

    @contextlib.contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, pl.exceptions.ComputeError) as error:
            raise StoreError(f"Cannot use {self.path}: {error}. Nothing was changed.") from None

    @contextlib.contextmanager
    def transaction(self, write: bool = False) -> Iterator[None]:
        with self._plain_errors():
            self._sql.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            try:
                yield
                self._sql.execute("COMMIT")
            finally:
                self._sql.rollback()

    def version(self) -> int:
        """Changes whenever another connection has written."""
        return int(self._sql.execute("PRAGMA data_version").fetchone()[0])

    def facts(self) -> dict[str, int]:
        return dict(self._sql.execute("SELECT name, value FROM facts"))

    def set_facts(self, facts: dict[str, int]) -> None:
        self._sql.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", facts.items())

    def ledger(self, columns: list[str] | None = None) -> Ledger:
        def part(name: str, columns: list[str] | None = None) -> pl.DataFrame:
            pieces = self._sql.execute(
                "SELECT data FROM ledger WHERE part = ? ORDER BY piece", [name]
            )
            return pl.concat(
                (pl.read_ipc(data, columns=columns) for (data,) in pieces), rechunk=True
            )

        customers, products = (part(role).to_series() for role in IDS)
        return Ledger(customers, products, part("names"), part("events", columns))

    def put_ledger(self, ledger: Ledger) -> None:
        parts = {
            "customer": ledger.customers.to_frame("id"),
            "product": ledger.products.to_frame("id"),
        }
        self._sql.execute("DELETE FROM ledger")
        for name, frame in (parts | {"names": ledger.names, "events": ledger.events}).items():
            for at, piece in enumerate(list(frame.iter_slices(_PIECE_ROWS)) or [frame]):
                self._sql.execute("INSERT INTO ledger VALUES (?, ?, ?)", [name, at, _packed(piece)])
        self.set_facts(
            {"edition": self.facts().get("edition", 0) + 1, "ledger rows": ledger.events.height}
        )

    def journal(self, after: int = 0) -> tuple[list[Batch], int]:
        """The batches after a number, and the number of the last."""
        rows = self._sql.execute(
            "SELECT number, events, names FROM journal WHERE number > ?", [after]
        ).fetchall()
        return [Batch(*map(pl.read_ipc, row[1:])) for row in rows], max(
            (row[0] for row in rows), default=after
        )

    def journal_size(self) -> tuple[int, int]:
        """Batches, and events."""
        return tuple(
            self._sql.execute("SELECT count(*), coalesce(sum(rows), 0) FROM journal").fetchone()
        )

    def append(self, batch: Batch) -> None:
        if batch.events.height:
            values = [batch.events.height, *map(_packed, batch)]
            self._sql.execute("INSERT INTO journal (rows, events, names) VALUES (?, ?, ?)", values)

    def clear_journal(self) -> None:
        self._sql.execute("DELETE FROM journal")

    def scrub(self) -> None:
        """Old pages live on in the write-ahead log until it is emptied."""
        try:
            busy = self._sql.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        except sqlite3.Error as error:
            busy = error
        if busy:
            raise StoreError(
                f"The customer is gone, but old bytes of {self.path} could not be wiped yet."
            )


class StoreError(CobuyError):
    """The file could not be read or written, through no fault of the request."""
