"""Android's string resources.

`reader.py` pairs the source's entries with the output's, and `strings.py` reads and writes the content of one.
"""
