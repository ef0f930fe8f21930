"""Reads a model's folder into one description, from which each network lays out the weights in its own way.

`description.py` has the types, and `architecture.py` builds them from the `variables.py` of model.bin, with the tables
of `positions.py` and the special tokens of `tokens.py`. `screen.py` reads the optional file that shortlists the
vocabulary. Nothing here imports Numba.
"""
