"""Adding to a store's file and erasing from it, each in one transaction."""

import polars as pl

from cobuy.ids import Ids, find, listed
from cobuy.storage.events import IDS, Batch, merge, merge_names
from cobuy.storage.file import StoreFile
from cobuy.storage.ledger import Ledger
from cobuy.store.live import UnknownCustomerError

_MOST_BATCHES, _LEAST_JOURNAL = 200, 50_000


def add_batch(file: StoreFile, batch: Batch, typed_whole: list[str], threads: int) -> None:
    with file.transaction(write=True):
        facts, (batches, rows) = file.facts(), file.journal_size()
        for role in IDS:
            # Ids come back as numbers if they first came as numbers, and all since could be.
            ids, fact = batch.events[role], f"whole {role}"
            whole = facts.get(fact, role in typed_whole)
            file.set_facts(
                {fact: int(whole and ids.cast(pl.Int64, strict=False).cast(pl.String).equals(ids))}
            )
        if rows + batch.events.height > max(_LEAST_JOURNAL, facts["ledger rows"] // 10):
            old = file.ledger()
            everything = [Batch(old.of_customers(), old.names), *file.journal()[0], batch]
            file.put_ledger(
                Ledger.of(merge([each for each in everything if each.events.height]), threads)
            )
            file.clear_journal()
            return
        if batches >= _MOST_BATCHES:
            batch = merge([*file.journal()[0], batch])
            file.clear_journal()
        file.append(batch)


def erase(file: StoreFile, wanted: Ids) -> tuple[list[str], int]:
    """The ids as the store had them, and the ledger's new edition."""
    with file.transaction(write=True):
        ledger, recent = file.ledger(), merge(file.journal()[0])
        everyone = pl.concat([ledger.customers, recent.events["customer"]]).unique()
        places, missing = find(everyone, wanted)
        if missing or not places:
            raise UnknownCustomerError(f"Unknown customer {listed(missing or [''])}.")
        ids = everyone.gather(places).to_list()
        file.put_ledger(ledger.without(ledger.customers.is_in(ids).arg_true().to_list()))
        events = recent.events.filter(~pl.col("customer").is_in(ids))
        names = merge_names([ledger.names, recent.names])
        file.clear_journal()
        file.append(
            Batch(events, names.filter(pl.col("product").is_in(events["product"].implode())))
        )
        return ids, file.facts()["edition"]
