"""reStructuredText, as Docutils and Sphinx read it.

`scanner.py` goes through a page's `lines.py` and finds its `passages.py`, with the help of `directives.py` and
`tables.py`. `inline.py` reads the markup inside a passage, and `writing.py` writes it again. `targets.py` sees to it
that references still arrive, and `reader.py` puts all of that together.
"""
