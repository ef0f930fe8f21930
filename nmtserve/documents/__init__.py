"""A file is segments and the bytes between them. A format's module finds the segments, and splices translations back.

Nothing here translates, reads or writes a file. `formats.py` is the way in.
"""
