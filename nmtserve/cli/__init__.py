"""The `nmtserve` command. Commands import their work lazily, so that `--help` is quick.

`main.py` gathers the commands of `serve.py`, `models.py` and `translate.py`, and `options.py` has what they share.
`translate` reads its arguments with `languages.py` and `glossary.py`, and leaves the work to `run/`.
"""
