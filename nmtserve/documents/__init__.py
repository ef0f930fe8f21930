"""A file is segments and the bytes between them. A format's module finds the segments, and splices translations back.

Nothing here translates, or reads or writes a file, so the command and the server share all of it. `formats.py` is the
way in: it gives any file as a `TranslatableFile`, and `job.py` says how that goes to the server.

The readers are `plain.py`, `rst/`, `notebook.py`, `epub.py`, `office/`, `subtitles/` and `catalogues/`. They build on
`package.py` for zip files, `part.py` for XML, `inline.py` for formatting inside a sentence, and `encoding.py`.
"""
