"""Measurements of speed and quality. Not part of the installed package.

Each of these is a command, and its docstring says what it measures:

- `benchmark.py` times nmtserve beside its peers, with `workloads.py`, and prints the figures with `report.py`.
- `awkward.py`, `documents.py`, `second_runs.py`, `store.py` and `overhead.py` time one side of nmtserve each.
- `engines.py` times the decoders of `decoders.py` with no server, also on the weights of `random_models.py`.
- `evaluate.py` and `references.py` measure quality.

Those that need a server set up an `Arena` (`arena.py`), and start one of `contestants.py` in it.
"""
