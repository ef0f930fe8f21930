"""The first stage: texts become blocks of a few sentences.

`batches.py` leads a request's texts through `splitter.py`, which makes each one's `blocks.py`. `reading.py` finds what
is protected and where sentences end, and `sentences.py` makes the model's sentences of that. `page_messages.py` finds
ICU messages in markup, and `pairing.py` which sentences a `target_prefix` covers.
"""
