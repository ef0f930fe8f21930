"""What users store: glossaries and document jobs, in SQLite or PostgreSQL.

`glossaries`, `jobs`, `leases` and `quota` are plain functions that take a connection and query the `tables`.
`database` runs such a function on a thread, as a read or as a transaction. `dialects` hides which database it is, and
`migrations` brings an older store up to date.
"""
