"""gettext's PO and POT.

`reader.py` pairs the source's entries with the output's, `syntax.py` parses and writes them, `header.py` makes the
target's header, and `changes.py` has what an entry takes over from the one that it replaces.
"""
