"""The syntax of software's messages. The model uses it for texts, and the catalogue readers for their entries.

`placeholders.py` and `tags.py` are the grammar of what must come back unchanged. `message.py` is the way in for the
rest: it turns a message into plain sentences for a model, and their translations back into a message. For that,
`icu.py` parses ICU's choices, `branches.py` makes each branch a whole sentence with the target's `plurals.py`, and
`phrase.py` gives a sentence sample numbers (`number_words.py`) and takes its `access_keys.py` out.
"""
