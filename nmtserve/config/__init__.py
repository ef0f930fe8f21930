"""The schema of config.json, and how a request's settings are merged into it."""
