"""JSON as i18next and its like have it, and Flutter's ARB.

`syntax.py` finds the values' places. `translation.py` makes the target's value from the source's, with the keys that
`plurals.py` asks for and the spacing of `layout.py`. `reader.py` merges that into an existing output.
"""
