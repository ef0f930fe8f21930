"""The model as Triton's Python backend sees it.

`model` is the class that Triton loads. It hands each request to `calls`, which reads it with `inputs`, has it
translated, and answers it, through a `mailbox` if it came in a shared call. `shared_memory` checks that a reply fits.
A heartbeat in `model` publishes the `metrics` and holds off the `dead_man_switch`.
"""
