"""From texts to replies, in five stages that each have a package: `split`, `prepare`, `judge`, `finish` and `render`.

The stages are pure functions, which know a model only through `context.py`. `translator.py` is one loaded model. It
hands each request to `request.py`, which cuts it into `errands.py` that run inline or in `workers/`. Between `prepare`
and `judge`, `rounds.py` sends sentences to the engine until each is accepted.
"""
