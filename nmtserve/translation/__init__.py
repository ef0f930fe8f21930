"""From texts to replies, in five stages that each have a package: `split`, `prepare`, `judge`, `finish` and `render`.

The stages are pure functions, which know a model only through `context.py`. Their input is in `source.py`, and what
they pass on is in `sentence.py`. `translator.py` is one loaded model. It hands each request to `request.py`, which cuts
it into `tasks.py` that run inline or in `workers/`. Between `prepare` and `judge`, `retry_loop.py` sends sentences to
the engine until each is accepted.
"""
