"""`cobuy.Store`."""

import contextlib
import os
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, Unpack

import polars as pl

from cobuy.engines.threads import thread_count
from cobuy.errors import whole_number
from cobuy.forks import refuse_broken_fork
from cobuy.ids import Ids, as_list
from cobuy.inspecting import Inspection, inspect
from cobuy.kernels.measures import JACCARD
from cobuy.options import ReadOptions
from cobuy.purchases import Account
from cobuy.search.thresholds import measure_code
from cobuy.storage.events import merge
from cobuy.storage.file import StoreFile
from cobuy.storage.snapshot import id_types
from cobuy.store.answers import Answers, Columns
from cobuy.store.changes import add_batch, erase
from cobuy.store.intake import batch_from

REFRESH_SECONDS = 60.0
_MOST_NEW_ROWS = 20_000
_ROLES = {"customer": "customer", "similar_customer": "customer", "product": "product"}
_KINDS = {
    "rank": pl.Int32(),
    "shared": pl.Int32(),
    "similarity": pl.Float64(),
    "score": pl.Float64(),
}

type Location = str | os.PathLike[str]


@dataclass
class _View:
    answers: Answers
    edition: int  # of the ledger
    last: int  # the number of the last batch applied


class Store:
    """Purchases in one file, and answers that follow each change at once.

    The first `add` makes the file. Several threads may share a Store, and several processes a file.
    """

    def __init__(
        self,
        path: Location,
        *,
        threads: int | None = None,
        refresh_seconds: float = REFRESH_SECONDS,
    ) -> None:
        refuse_broken_fork()
        self.path, self._threads, self._refresh_seconds = (
            Path(path).expanduser(),
            thread_count(threads),
            refresh_seconds,
        )
        # A query takes only the last, and never waits for the disk or for a rebuild.
        self._writing, self._following, self._asking = (threading.RLock() for _ in range(3))
        self._files: dict[str, StoreFile] = {}
        self._view: _View | None = None
        self._seen = -1
        self._kinds: dict[str, pl.DataType] = {}
        self._refresher: threading.Thread | None = None
        if self.path.exists():
            self._file("watch")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._refresher:
            self._refresher.join()
        with self._writing, self._following, self._asking:
            while self._files:
                self._files.popitem()[1].close()
            self._view, self._seen = None, -1

    def add(self, source: Any, **reading: Unpack[ReadOptions]) -> Account:
        """Add anything that `cobuy.read` takes, whole or not at all. Returns what was read."""
        batch, account, typed_whole = batch_from(source, reading, self._threads)
        with self._writing:
            if not self.path.exists():
                StoreFile.create(self.path)
            add_batch(self._file("write"), batch, typed_whole, self._threads)
        if self._view:
            self.follow()
        return account

    def forget(self, customer: Ids) -> None:
        """Erase customers, from the file's bytes too."""
        with self._writing:
            with self._following:
                ids, edition = erase(self._file("write"), customer)
                if self._view and self._view.edition == edition - 1:
                    with self._asking:
                        self._view.answers.forget(ids)
                    self._view.edition = edition
            self._file("write").scrub()
        if self._view:
            self.follow()

    def info(self) -> Inspection:
        """What the store holds, as `cobuy.inspect` gives it."""
        self._file("watch")
        return inspect(self.path)

    def similar(
        self,
        customer: object = None,
        k: int = 20,
        *,
        basket: Ids | None = None,
        measure: str = "jaccard",
    ) -> pl.DataFrame:
        """As `cobuy.similar`, for one customer or basket."""
        self.follow()
        return self._frame(self.similar_columns(customer, k, basket, measure))

    def recommend(
        self,
        customer: object = None,
        n: int = 10,
        *,
        basket: Ids | None = None,
        only: Ids | None = None,
        exclude: Ids | None = None,
        no_fill: bool = False,
        repeat: bool = False,
    ) -> pl.DataFrame:
        """As `cobuy.recommend`, for one customer or basket. Weights follow a refresh."""
        self.follow()
        return self._frame(
            self.recommend_columns(customer, n, basket, only, exclude, no_fill, repeat)
        )

    def similar_columns(
        self, customer: object, k: int, basket: Ids | None, measure: str
    ) -> Columns:
        """From the changes followed so far."""
        k, code = whole_number("k", k), measure_code(measure)
        with self._asking:
            answers = self._answers()
            return self._typed(
                answers.similar(answers.shop.asker(customer, as_list(basket)), k, code)
            )

    def recommend_columns(
        self,
        customer: object,
        n: int,
        basket: Ids | None,
        only: Ids | None = None,
        exclude: Ids | None = None,
        no_fill: bool = False,
        repeat: bool = False,
    ) -> Columns:
        with self._asking:
            answers = self._answers()
            asker, lists = (
                answers.shop.asker(customer, as_list(basket)),
                (as_list(only), as_list(exclude)),
            )
            return self._typed(
                answers.recommend(asker, whole_number("n", n), *lists, not no_fill, repeat)
            )

    def is_behind(self) -> bool:
        with self._asking:
            return self._file("watch").version() != self._seen

    def follow(self) -> None:
        """Take in what anyone has written since, and start a refresh if one is due."""
        if self.is_behind():
            with self._following:
                self._catch_up()
        answers = self._answers()
        if answers.changed_at and not (self._refresher and self._refresher.is_alive()):
            crowded = len(answers.shop.ids) - answers.shop.first_new > _MOST_NEW_ROWS
            if crowded or time.monotonic() - answers.changed_at >= self._refresh_seconds:
                self._refresher = threading.Thread(target=self.refresh, name="cobuy", daemon=True)
                self._refresher.start()

    def refresh(self, *, with_model: bool = False) -> None:
        """Index and fit afresh, while queries go on. Answers then equal those of a fresh read."""
        view = self._load(with_model or bool(self._view and self._view.answers.has_model))
        with self._following:
            self._catch_up(view)

    def warm_up(self) -> None:
        """Load every kernel that a request could need, on a store of its own."""
        with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "warm")) as other:
            for customer in range(3):
                other.add({customer: ["a", str(customer)]})
                other.similar(0)
                other.recommend(customer)
            other.forget(0)

    def _file(self, use: str) -> StoreFile:
        if use not in self._files:
            self._files[use] = StoreFile(self.path)
        return self._files[use]

    def _answers(self) -> Answers:
        assert self._view
        return self._view.answers

    def _load(self, with_model: bool) -> _View:
        with contextlib.closing(StoreFile(self.path)) as file, file.transaction():
            ledger, (batches, last), edition = (
                file.ledger(),
                file.journal(),
                file.facts()["edition"],
            )
        answers = Answers(ledger, merge(batches), self._threads)
        answers.search(JACCARD)
        if with_model:
            _ = answers.model
        return _View(answers, edition, last)

    def _catch_up(self, fresh: _View | None = None) -> None:
        file, view = self._file("follow"), fresh or self._view
        while True:
            with self._asking:
                seen = self._file("watch").version()
            with file.transaction():
                facts, (batches, last) = file.facts(), file.journal(view.last if view else 0)
            if view and view.edition == facts["edition"]:
                break
            usable = self._view and self._view.edition == facts["edition"]
            view = self._view if usable else self._load(bool(view and view.answers.has_model))
        batch = merge(batches)
        change = view.answers.work_out(batch) if batches else None
        with self._asking:
            if change:
                view.answers.apply(*change, batch.names)
            view.last, self._view, self._seen, self._kinds = last, view, seen, id_types(facts)

    def _typed(self, columns: Columns) -> Columns:
        for name in columns.keys() & _ROLES.keys():
            if isinstance(self._kinds[_ROLES[name]], pl.Int64):
                columns[name] = [written and int(written) for written in columns[name]]
        return columns

    def _frame(self, columns: Columns) -> pl.DataFrame:
        kinds = _KINDS | {name: self._kinds[role] for name, role in _ROLES.items()}
        return pl.DataFrame(
            [
                pl.Series(name, values, kinds.get(name, pl.String))
                for name, values in columns.items()
            ]
        )


def add(
    store: Location, source: Any, *, threads: int | None = None, **reading: Unpack[ReadOptions]
) -> Account:
    """As `Store.add`, on the store at that path."""
    with Store(store, threads=threads) as opened:
        return opened.add(source, **reading)


def forget(store: Location, customer: Ids) -> None:
    """As `Store.forget`."""
    with Store(store) as opened:
        opened.forget(customer)


def info(store: Location) -> Inspection:
    """As `Store.info`."""
    with Store(store) as opened:
        return opened.info()
