"""Office documents. Each reader adds a segment for each paragraph to the XML parts of a zip.

`word.py`, `powerpoint.py` and `excel.py` read Office Open XML. They share `runs.py`, which turns formatted runs into
inline codes and back, `drawing.py` for shapes, and `charts.py` and `embedded.py` for the labels and data of charts.
`sheets.py` reads Excel's large worksheets. `opendocument.py` stands alone. Both kinds of spreadsheet ask `calculation/`
which cells must keep their text.
"""
