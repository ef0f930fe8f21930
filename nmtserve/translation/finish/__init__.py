"""The fourth stage: a block's accepted drafts become its translation.

`restoring.py` puts protected text back in place of its markers, and `blocks.py` then adds the markup.
"""
