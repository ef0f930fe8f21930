"""The last stage: translated blocks become the reply that a client gets.

`replies.py` joins them, and `nesting.py` puts translated attributes into tags that have moved.
"""
