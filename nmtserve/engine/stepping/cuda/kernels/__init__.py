"""The kernels, in the Triton language, which is OpenAI's compiler and no relation of NVIDIA's server.

`states.py` embeds and normalizes, `matmul.py` has the matrix products, `attention.py` reads the KV cache, and
`ranking.py` finds the top-k. They read rows and write rankings by the offsets of `layout.py`, and start early by
`overlap.py`.

Only the compiler's process imports them. Arguments in capitals are constants, and all others are pointers or None.
"""
