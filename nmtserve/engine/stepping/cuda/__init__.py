"""The network for NVIDIA GPUs. Start at `network.py`.

Operands are float16. Sums, the residual stream and logits are float32, which T5 needs. A row's sums have one order
whatever the number of rows, so no result depends on its batch mates.
"""
