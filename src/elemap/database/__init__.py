"""Known compounds: build, store, fetch, search and match."""
