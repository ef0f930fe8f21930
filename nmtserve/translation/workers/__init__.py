"""Where text work runs: on the event loop while it is light, and otherwise in processes that can be stopped.

`pool.py` decides which, by the loop's `budget.py`. `worker.py` is a worker as the model's process sees it, and
`process.py` is what runs inside it. The two exchange `messages.py`, and `payload.py` keeps large values pickled on
their way from one worker to another.
"""
