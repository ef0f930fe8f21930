"""The first stage: texts become blocks of a few sentences.

`blocks.py` leads. `reading.py` finds sentences and what is protected in them, `message.py` handles ICU's choices and
access keys, and `pairing.py` finds which sentences a `target_prefix` covers.
"""
