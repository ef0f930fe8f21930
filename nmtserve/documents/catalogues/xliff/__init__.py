"""XLIFF 1.2 and 2.

`reader.py` walks the source's files and groups beside the output's, and `units.py` gives each unit its targets.
`file.py` hides where the two versions differ, `inline.py` reads the codes in a source, and `notes.py` adds the notes.
"""
