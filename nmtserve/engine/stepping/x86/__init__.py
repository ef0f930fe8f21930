"""The network for x86 processors, in int8, compiled by Numba. `network.py` has the step loop.

Each row is quantized and summed on its own, in a fixed order, so no result depends on the rest of its batch.

- Loading: `packing.py` turns a description into the `records.py` that compiled code reads, with the weights in the
  layout of `panels.py`. `scratch.py` allocates a batch's KV cache and activations.
- A step: `transformer.py` runs the encoder and the decoder, with `attention.py` over the KV cache. The output layer is
  `ranking.py`, or `screening.py` for the rows that may use a shortlist.
- A matrix product: `quantization.py` prepares its rows, `parallel.py` splits its outputs between the batch's thread
  and `helper_threads.py`, `matmul.py` cuts each share into tiles, and `kernel.py` generates the code for one tile.
- Underneath, `vectors.py` and `atomics.py` give Numba SIMD and atomic operations, by way of `codegen.py`.

`observing.py` is for `nmtserve add`, which fits a screen to the decoder's states.
"""
