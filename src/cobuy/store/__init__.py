"""A live store: purchases arrive, answers follow at once, and nothing is lost."""

from cobuy.store.front import Store, add, forget, info

__all__ = ["Store", "add", "forget", "info"]
