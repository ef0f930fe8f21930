"""The last stage: translated blocks become the reply that a client gets.

`replies.py` joins them with what is copied from the source. `nesting.py` puts translated attributes into tags that have
moved, and `links.py` works out which words and sentences translate which.
"""
