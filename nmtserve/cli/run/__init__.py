"""One run of `nmtserve translate`.

`planning.py` makes a `task.py` of each output, with `folders.py` choosing a folder's files. `updates.py` carries them
out: threads find each outcome by `documents.py` or `catalogues.py`, and one thread writes them in order by `output.py`.
`server_translator.py` talks to the server, and `summary.py` and `warnings.py` to the user.
"""
