"""The engine for whatever the stepping decoder does not cover. It decodes whole batches.

Whenever a replica is free, `engine` has `batching` form a batch from the queue, and runs `decoder` on it in a thread.
`gpu_memory` sizes the batches on a GPU, and `threading_record` says when a lone batch on the CPU gets several threads.
"""
