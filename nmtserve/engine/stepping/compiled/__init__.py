"""One step of a batch, compiled by Numba. Start at `step.py`; `records.py` has the data that it works on.

Each row is quantized and summed on its own, in a fixed order, so no result depends on its batch mates.
"""
