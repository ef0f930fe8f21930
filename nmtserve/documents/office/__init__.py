"""Office documents. Each reader adds a segment for each paragraph to the XML parts of a zip.

`word.py`, `powerpoint.py` and `excel.py` read Office Open XML. They share `runs.py`, which turns formatted runs into
inline codes and back, and `drawing.py` for shapes and charts. `opendocument.py` stands alone. Both kinds of spreadsheet
ask `formulas.py` which cells must keep their text.
"""
