"""The fourth stage: the attempts at a block's sentences become its translation.

`blocks.py` leads, and adds the markup at the end. `sentences.py` decides what stands for each sentence, and joins them.
`restoring.py` puts protected text and whitespace back into a hypothesis, whose words `markers.py` has read.
`messages.py` puts a message together from its variants, and `finished.py` is the result.
"""
