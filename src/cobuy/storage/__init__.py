"""A store's file, and the events in it: events -> ledger -> file -> snapshot."""
