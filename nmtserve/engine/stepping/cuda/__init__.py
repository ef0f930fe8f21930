"""The network for NVIDIA GPUs. `network.py` sets it up, and `steps.py` has the step loop.

Operands are float16. Sums, the residual stream and logits are float32, which T5 needs. A row's sums have one order
whatever the number of rows, so no result depends on the rest of its batch.

A step is up to three *passes*: the encoder, the decoder and the output layer. Each is a CUDA graph, recorded at the
start for each *bucket*, which is a number of rows that a pass's rows are padded to.

1. `memory.py` sizes the batches, and `weights.py` uploads the model.
2. `passes.py` lists a pass's calls of `kernels/` as the plain data of `launch.py`, with the sizes of `tiles.py`.
3. `binaries.py` finds their machine code in its cache, or runs `compiler.py`, and `graphs.py` records the graphs.
"""
