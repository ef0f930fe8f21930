"""The network for x86 processors, in int8, compiled by Numba. Start at `network.py`.

Each row is quantized and summed on its own, in a fixed order, so no result depends on its batch mates.
"""
