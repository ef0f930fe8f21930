"""All of a step but the arithmetic, compiled by Numba. Start at `step.py`; `records.py` has the data it works on."""
