"""Finds out what a workbook's results need of its texts, so that it computes what it did once those are translated.

`xlsx.py` and `ods.py` describe a file as a `Workbook` (`workbook.py`): its cells, its names, and its formulas, among
which filters and conditional formats count. `formulas.py` parses those, and `functions.py` knows how each function uses
its arguments. `tracing.py` follows each use to the cells that it reaches, and gathers the `criteria.py` that test them.
`texts.py` then says which texts stay, and takes back any translation that would change a result.
"""
