"""What users store: glossaries and document jobs, in SQLite or PostgreSQL."""
