"""From texts to replies: `split`, `prepare`, `judge`, `finish` and `render` are pure functions over small records.

`translator.py` moves batches between them and the engine, and `workers/` decides in which process they run.
"""
