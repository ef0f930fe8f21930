"""The schema of config.json and of requests, and how their layers combine."""
