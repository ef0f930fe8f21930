"""The one translation call behind every wire format: routing, detection and pivoting."""
